"""The step that finishes a graph: its counts, its report and the commit."""

from collections import Counter
from contextlib import nullcontext
from datetime import UTC, datetime

import pyarrow.parquet as pq

from kg_pipeline import __version__, folder, lock
from kg_pipeline.report import write_report
from kg_pipeline.report.figures import count_values
from kg_pipeline.transforms import ledger, storage
from kg_pipeline.transforms.exchange import Bucket, to_rows
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.job import Job
from kg_pipeline.transforms.tables import TABLES


def publish(job: Job, bucket: Bucket) -> None:
    if bucket.index:
        return
    totals: Counter[str] = Counter()
    for name, count in to_rows(bucket.read("tally", ledger.TALLY)):
        totals[name] += count
    incomplete = sorted(set(bucket.read("incomplete", ledger.FILES)["file"].to_pylist()))
    if _already_committed(job):
        return
    graph = job.staged_graph
    manifest = {
        "format_version": folder.FORMAT_VERSION,
        "kg_version": __version__,
        "graph_id": job.graph_id,
        "build_id": job.build_id,
        "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "built_in": job.output,
        "model": {"name": job.model, "fingerprint": job.fingerprint},
        "settings": job.settings,
        "counts": {name: _count_rows(graph, name) for name in TABLES},
        "rejected": count_values(graph, "rejected", "reason"),
        "incomplete": incomplete,
        "changes": {name: totals[name] for name in ("added", "removed", "extracted")},
        "text_bytes": totals["text_bytes"],
        "files": sorted({folder.REPORT, *filter(folder.is_own_file, folder.names_below(graph.path))}),
        "schema": job.schema.to_json(),
    }
    write_report(graph, manifest, storage.join(graph.path, folder.REPORT))
    # With no launcher to hold the lease, a reader would take this commit for an interrupted one.
    with lock.renewing(job.output, job.build_id) if job.detached else nullcontext():
        folder.commit(job.output, manifest)


def discard_workspace(job: Job, bucket: Bucket) -> None:
    """For a job that outlives its launcher, which would otherwise do this."""
    if not bucket.index:
        storage.delete(job.workspace)


def _already_committed(job: Job) -> bool:
    """Whether this is a retry of a call that got as far as the journal."""
    folder.complete_commit(job.output)
    manifest = folder.find_manifest(job.output)
    return manifest is not None and manifest["build_id"] == job.build_id


def _count_rows(graph: Graph, name: str) -> int:
    total = 0
    for path in graph.files(name):
        with storage.open_read(path) as stream:
            total += pq.read_metadata(stream).num_rows
    return total
