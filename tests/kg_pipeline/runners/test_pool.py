"""The processes for GPUs, which need no GPU until they load a model."""

import time

from kg_pipeline.runners.pool import Pool
from kg_pipeline.transforms.delegation import EXECUTORS, Stage
from kg_pipeline.transforms.exchange import Part
from kg_pipeline.transforms.extract import model


def test_each_gpu_gets_a_process_of_its_own_and_a_share_of_the_calls(tmp_path, monkeypatch):
    def step(bucket):
        (tmp_path / f"gpu {model._own_gpu}").touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("gpu *"))) < 2:
            assert time.monotonic() < deadline, "the other GPU got no call"
            time.sleep(0.05)

    monkeypatch.setattr(Pool, "_count_gpus", lambda self: 2)
    calls = [[Part(index, 30, task=f"0.{index}")] for index in range(30)]
    with Pool(str(tmp_path), 4):
        parts = EXECUTORS[str(tmp_path)](Stage(step, str(tmp_path), "model", "Model", True), calls)
    assert sorted(part.bucket for part in parts) == list(range(30))
    assert {path.name for path in tmp_path.glob("gpu *")} == {"gpu [0]", "gpu [1]"}
