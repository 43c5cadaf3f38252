"""The step that runs the model. A process loads it once for each device, when it first has text to read."""

import itertools
import threading
import time
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from kg_pipeline.models.config import fingerprint
from kg_pipeline.models.devices import count_gpus
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.extraction import CONFIDENCE_FLOOR
from kg_pipeline.transforms import ledger, storage
from kg_pipeline.transforms.exchange import Bucket, to_rows, to_table
from kg_pipeline.transforms.extract import FAILURES
from kg_pipeline.transforms.job import Job
from kg_pipeline.transforms.model_source import fetch_model
from kg_pipeline.transforms.tables import EXTRACTIONS

if TYPE_CHECKING:
    from kg_pipeline.models.extractor import Extractor

type Text = tuple[str, str, str]
"""A document's id, title and text."""

_DOCUMENTS_AT_ONCE = 4
_SECONDS_BETWEEN_SAVES = 3
_PROBE = "Ada Lovelace was born in London."

_loading = threading.Lock()
_loaded: dict[tuple[str, str], Iterator[Extractor]] = {}
_own_gpu: list[int] = []


def use_only_gpu(number: int) -> None:
    """Leave the other GPUs to other processes."""
    _own_gpu[:] = [number]


def warm_up(job: Job) -> None:
    """Load the model ahead of need, unless another process will run it on a GPU."""
    if _own_gpu or not count_gpus(job.device):
        _next_extractor(job)


def run_model(job: Job, bucket: Bucket) -> None:
    """Extract a chunk of documents, and save the result where a later build finds it."""
    texts = list(to_rows(bucket.read("missing", ledger.TEXTS)))
    if not texts:
        return
    failures: list[tuple[str, str]] = []
    tables = [_save(job, rows) for rows in _in_spells(_next_extractor(job), texts, failures)]
    bucket.send_to(bucket.index, "cached", pa.concat_tables(tables))
    if failures:
        bucket.send_to(bucket.index, "failures", to_table(failures, FAILURES))
    ledger.tally(bucket, extracted=len(texts) - len(failures))


def _in_spells(
    extractor: Extractor, texts: list[Text], failures: list[tuple[str, str]]
) -> Iterator[list[Any]]:
    """The rows of each few seconds' work, however slow the model. A GPU needs the whole chunk at once."""
    step = _DOCUMENTS_AT_ONCE if extractor.device.type == "cpu" else len(texts)
    rows, since = [], time.monotonic()
    for start in range(0, len(texts), step):
        rows += extract_each(extractor, texts[start : start + step], failures)
        if start + step >= len(texts) or time.monotonic() - since > _SECONDS_BETWEEN_SAVES:
            yield rows
            rows, since = [], time.monotonic()


def _save(job: Job, rows: list[Any]) -> pa.Table:
    table = to_table(rows, EXTRACTIONS)
    name = f"{job.build_id}-{uuid.uuid4().hex}.parquet"
    with storage.open_write(
        storage.join(job.output, ledger.UNFINISHED_FOLDER, job.fingerprint, name)
    ) as file:
        pq.write_table(table, file, compression="lz4")
    return table


def extract_each(extractor: Extractor, texts: list[Text], failures: list[tuple[str, str]]) -> list[Any]:
    """Rows of extractions. A batch that fails is halved until the document to blame stands alone."""
    ids, titles, bodies = map(list, zip(*texts, strict=True))
    try:
        extractions = extractor.extract(bodies, titles=titles, threshold=CONFIDENCE_FLOOR)
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    else:
        return [(id, title, *found) for id, title, found in zip(ids, titles, extractions, strict=True)]
    if len(texts) > 1:
        half = len(texts) // 2
        return extract_each(extractor, texts[:half], failures) + extract_each(
            extractor, texts[half:], failures
        )
    try:
        extractor.extract([_PROBE])
    except Exception as error:
        # Rejecting every document would publish an empty graph.
        raise KgError(f"The model fails on any text ({cause}). Check --model and --device.") from error
    failures.append((ids[0], cause))
    return []


def _next_extractor(job: Job) -> Extractor:
    """This process's models take turns, so that a worker with several GPUs uses them all."""
    with _loading:
        key = job.fingerprint, job.device
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = itertools.cycle(_load(job))
        return next(_loaded[key])


def _load(job: Job) -> list[Extractor]:
    import torch

    from kg_pipeline.models.extractor import Extractor

    torch.set_num_threads(1)
    folder = fetch_model(job.model)
    if fingerprint(folder) != job.fingerprint:
        raise KgError(
            f"The model ({job.model}) has changed since the build started, or differs on a worker. "
            "Run the command again, with the same release and model everywhere."
        )
    n_gpus = count_gpus(job.device)
    devices = [f"cuda:{number}" for number in _own_gpu or range(n_gpus)] if n_gpus > 1 else [job.device]
    return [Extractor.load(folder, device=device) for device in devices]
