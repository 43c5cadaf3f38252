"""kg load: bring a Neo4j database up to date with a graph folder."""

import logging
import os
import tempfile
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kg_pipeline.cli import options
from kg_pipeline.models.errors import KgError

if TYPE_CHECKING:
    from kg_pipeline.transforms.exchange import Step


@click.command()
@click.argument("folder", metavar="DIR", required=False)
@options.neo4j
@click.option(
    "--drop",
    multiple=True,
    metavar="GRAPH_ID",
    help="Take another graph out of the database. May be repeated.",
)
@options.workers
@options.verbosity
def load(
    folder: str | None,
    neo4j: str | None,
    database: str | None,
    neo4j_secret: str | None,
    drop: tuple[str, ...],
    workers: int | None,
) -> None:
    """Load a graph into Neo4j, sending only what differs.

    It removes what the graph no longer holds, and leaves other graphs and your own data alone.
    Without --neo4j, the server is NEO4J_URI. With --drop, DIR may be left out.

    \b
    Example:
      kg load graph --neo4j bolt://localhost:7687
    """
    uri = neo4j or os.environ.get("NEO4J_URI")
    if not uri:
        raise click.UsageError("Name the server with --neo4j URI, or in NEO4J_URI.")
    if folder is None and not drop:
        raise click.UsageError("Name the graph folder to load.")

    from kg_pipeline.folder import open_graph
    from kg_pipeline.transforms.write import neo4j as sink

    target = sink.Neo4jTarget(uri, database, neo4j_secret)
    graph = None if folder is None else open_graph(folder)
    target.check()
    known = sink.graph_ids(target) if drop else []
    for graph_id in drop:
        if graph and graph_id == graph.id:
            raise KgError(f"{graph_id} is the graph in {folder}. To drop it, leave out the folder.")
        if graph_id not in known:
            raise KgError(f"{uri} has no graph {graph_id}. It has seen: {', '.join(known) or 'none'}.")
    if graph:
        _run(sink.steps(graph, target), f"Loaded {folder} into {uri}", workers, len(graph.files("triples")))
    for graph_id in drop:
        _run(sink.drop_steps(graph_id, target), f"Dropped {graph_id} from {uri}", workers, sink.MAX_WRITERS)


def _run(steps: Sequence[Step], done: str, workers: int | None, n_buckets: int) -> None:
    from kg_pipeline.runners import run_steps
    from kg_pipeline.runners.capacity import default_workers
    from kg_pipeline.transforms.write.neo4j import MAX_WRITERS, summary

    started = time.monotonic()
    workers = workers or min(default_workers(), MAX_WRITERS)
    with tempfile.TemporaryDirectory(prefix="kg-") as workspace:
        run_steps(
            steps,
            n_buckets=max(workers, n_buckets),
            workers=workers,
            title="Loading Neo4j",
            workspace=workspace,
        )
        changes = summary(workspace)
    logging.getLogger(__name__).info("%s in %.1f s\n%s", done, time.monotonic() - started, changes)
