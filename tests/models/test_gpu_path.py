"""The code that only a GPU reaches. Real kernels and their speed still need a real one."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from torch.testing import assert_close

from kg_pipeline.models import devices, extractor
from kg_pipeline.models.config import BUNDLED
from kg_pipeline.models.extractor import Extractor
from kg_pipeline.models.metrics import compare
from tests.models.pretend_gpu import CUDA, PretendGpu
from tests.models.test_extractor import BIOGRAPHIES, named
from tests.models.test_network import ARCHITECTURES, LONG, SHORT
from tests.models.tiny import SPLITTER, batch_of, tiny_network


@pytest.fixture(autouse=True)
def one_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_n_gpus", lambda: 1)
    pool = partial(ThreadPoolExecutor, initializer=PretendGpu().__enter__)
    monkeypatch.setattr(extractor, "ThreadPoolExecutor", pool)


def test_the_pretence_refuses_two_devices():
    with PretendGpu(), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2).to(CUDA) + torch.ones(2)


def test_batches_in_half_precision_find_what_the_cpu_finds():
    texts = [*BIOGRAPHIES, "It rained.", "Oslo"]
    expected = Extractor.load(BUNDLED, "cpu", exact=True).extract(texts)
    with PretendGpu():
        loaded = Extractor.load(BUNDLED, "cuda")
        assert (loaded.device, loaded.network.encoder.shapes.dtype) == (CUDA, torch.float16)
        actual = loaded.extract(texts)
    assert (
        compare(*([key for found in each for key in named(found)] for each in (actual, expected))).f1 > 0.98
    )


@ARCHITECTURES
def test_every_architecture_learns_and_extracts_as_on_the_cpu(settings):
    network, config = tiny_network(**settings)

    def run(device):
        losses = network.to(device).losses(*batch_of([SHORT, LONG], config, device))
        found = Extractor(network, config, SPLITTER, batch_pieces=512).extract([SHORT["text"], LONG["text"]])
        return torch.stack(losses).tolist(), [each.entities for each in found]

    expected_losses, expected_entities = run(torch.device("cpu"))
    with PretendGpu():
        losses, entities = run(CUDA)
    assert_close(losses, expected_losses, rtol=1e-4, atol=1e-3)
    assert entities == expected_entities
