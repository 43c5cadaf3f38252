"""The steps that make a database hold exactly what a graph holds.

The database is the only record of earlier loads: each node and edge carries a stamp of its content. A load
reads the stamps and writes the difference, which also heals a database that was wiped or half loaded.
Each bucket looks after one range of entity ids: those nodes, and the edges that leave them.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.transforms import storage
from kg_pipeline.transforms.exchange import Bucket, Step
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.write.neo4j import names, rows
from kg_pipeline.transforms.write.neo4j.target import Neo4jTarget
from kg_pipeline.transforms.write.neo4j.writer import CONSTRAINT, NAME_INDEX, PAGE_SIZE, SLICE_LENGTH, Writer

if TYPE_CHECKING:
    from neo4j import Transaction

BATCH_ROWS = 5000
BATCH_BYTES = 2 << 20
MAX_WRITERS = 8
"""Transactions that run at once, however many workers there are, so that the server's heap suffices."""

_N_SLICES = 16**SLICE_LENGTH
_STALE = pa.schema([("subject_id", pa.string()), ("stamp", pa.int64())])


class Summary(NamedTuple):
    """What a load changed. What it removes from this graph stays in the database while another holds it."""

    nodes_written: int = 0
    nodes_removed: int = 0
    nodes_unchanged: int = 0
    edges_written: int = 0
    edges_removed: int = 0
    edges_unchanged: int = 0

    def __str__(self) -> str:
        counts = "{:,} written, {:,} removed, {:,} unchanged"
        return f"Neo4j nodes: {counts.format(*self[:3])}; edges: {counts.format(*self[3:])}"


def steps(graph: Graph, target: Neo4jTarget) -> list[Step]:
    """The steps of a load, for any number of buckets. They read the graph's Parquet files."""
    return [partial(send_rows, graph, _Load(graph.id, target)), *drop_steps(graph.id, target)]


def drop_steps(graph_id: str, target: Neo4jTarget) -> list[Step]:
    """The steps that take a graph out of a database: those of a load that is sent no rows."""
    return [partial(step, _Load(graph_id, target)) for step in (load_nodes, load_edges, remove_nodes)]


def graph_ids(target: Neo4jTarget) -> list[str]:
    """The graphs that have ever been loaded into a database."""
    with target.session() as session:
        keys = session.run("CALL db.propertyKeys()").value()
    return [key.removeprefix(names.OWNER_PREFIX) for key in keys if key.startswith(names.OWNER_PREFIX)]


def summary(workspace: str) -> Summary:
    """What the load that ran in this workspace changed."""
    counts: Counter[str] = Counter()
    for file in storage.list_files(storage.join(workspace, "neo4j")):
        if file.path.endswith(".json"):
            counts.update(storage.read_json(file.path))
    return Summary(**counts)


@dataclass(frozen=True)
class _Load:
    graph_id: str
    target: Neo4jTarget

    def writer(self, bucket: Bucket) -> Writer:
        return Writer(names.owner_key(self.graph_id), bucket.index % MAX_WRITERS)

    def define(self, statement: str) -> None:
        with self.target.session() as session:
            self.target.transact(session, lambda tx: tx.run(statement).consume())

    def apply(self, change: Callable[[Transaction, pa.Table], int], table: pa.Table, *, by: str) -> int:
        """Make a change in bounded transactions. In order of id, each of them locks few slices."""
        if not len(table):
            return 0
        with self.target.session() as session:
            return sum(self.target.transact(session, change, batch) for batch in _batches(table.sort_by(by)))

    def survey(self, bucket: Bucket) -> tuple[pa.Table, pa.Table]:
        """The stamps that this graph has left on the bucket's nodes, and on its edges."""
        start, end = _bounds(bucket.count)[bucket.index : bucket.index + 2]
        nodes, edges = [_STALE.empty_table()], [_STALE.empty_table()]
        with self.target.session() as session:
            while start < end:
                page = self.target.transact(session, self.writer(bucket).survey, start, end)
                ids = pa.array(page.ids, pa.string())
                stamps = pa.array(page.edge_stamps, pa.list_(pa.int64()))
                nodes.append(pa.table([ids, page.node_stamps], schema=_STALE).drop_null())
                edges.append(
                    pa.table([ids.take(stamps.value_parent_indices()), stamps.flatten()], schema=_STALE)
                )
                start = page.ids[-1] + "\0" if len(page.ids) == PAGE_SIZE else end
        return pa.concat_tables(nodes), pa.concat_tables(edges)


def send_rows(graph: Graph, load: _Load, bucket: Bucket) -> None:
    if bucket.index == 0:
        load.define(CONSTRAINT)
    bounds = np.array(_bounds(bucket.count)[1:-1], str)
    parts = slice(bucket.index, None, bucket.count)
    for channel, read, by in ("nodes", rows.nodes, "id"), ("edges", rows.edges, "subject_id"):
        for table in read(graph, parts):
            slices = pc.utf8_slice_codeunits(table[by], 0, SLICE_LENGTH).combine_chunks().dictionary_encode()
            homes = np.searchsorted(bounds, np.array(slices.dictionary.to_pylist(), str), side="right")
            homed = rows.stamped(table).append_column("home", pa.array(homes).take(slices.indices))
            bucket.send(f"neo4j {channel}", homed, by="home")


def load_nodes(load: _Load, bucket: Bucket) -> None:
    held_nodes, held_edges = load.survey(bucket)
    nodes = _compare(bucket.stream("neo4j nodes"), held_nodes, rows.NODES)
    edges = _compare(bucket.stream("neo4j edges"), held_edges, rows.EDGES)
    written = load.apply(load.writer(bucket).write_nodes, nodes.missing, by="id")
    # A node that has only changed is stale no longer.
    gone = nodes.stale.filter(pc.invert(pc.is_in(nodes.stale["subject_id"], nodes.missing["id"])))
    for channel, table in (
        ("missing edges", edges.missing),
        ("stale edges", edges.stale),
        ("stale nodes", gone),
    ):
        bucket.send_to(bucket.index, f"neo4j {channel}", table)
    _count(bucket, nodes_written=written, nodes_unchanged=nodes.n_equal, edges_unchanged=edges.n_equal)


def load_edges(load: _Load, bucket: Bucket) -> None:
    if bucket.index == 0:
        # An index is quicker to build over nodes that are there than to keep up while they arrive.
        load.define(NAME_INDEX)
    writer = load.writer(bucket)
    [missing], [stale] = bucket.stream("neo4j missing edges"), bucket.stream("neo4j stale edges")
    written = load.apply(writer.write_edges, missing, by="subject_id")
    _count(
        bucket, edges_written=written, edges_removed=load.apply(writer.release_edges, stale, by="subject_id")
    )


def remove_nodes(load: _Load, bucket: Bucket) -> None:
    [stale] = bucket.stream("neo4j stale nodes")
    _count(bucket, nodes_removed=load.apply(load.writer(bucket).release_nodes, stale, by="subject_id"))


class _Difference(NamedTuple):
    missing: pa.Table
    stale: pa.Table
    n_equal: int


def _compare(tables: Iterator[pa.Table], held: pa.Table, schema: pa.Schema) -> _Difference:
    """Compare the graph's rows with the stamps in the database, keeping only the rows that differ."""
    held = held.sort_by("stamp")
    # The last item matches nothing, and gives every search a place to land.
    stamps = np.append(held["stamp"].to_numpy(), np.iinfo(np.int64).max)
    current = np.zeros(len(stamps), bool)
    missing = [rows.stamped(schema.empty_table())]
    for table in tables:
        wanted = table["stamp"].to_numpy()
        places = np.searchsorted(stamps, wanted)
        equal = stamps[places] == wanted
        current[places[equal]] = True
        missing.append(table.drop_columns("home").filter(~equal))
    # An edge that the user has copied, stamp and all, is as current as its original.
    stale = held.filter(~current[np.searchsorted(stamps, stamps[:-1])])
    return _Difference(pa.concat_tables(missing), stale, int(current.sum()))


def _bounds(n_buckets: int) -> list[str]:
    """The id at which each bucket's range starts, and one beyond all ids. No slice has two buckets."""
    starts = (index * _N_SLICES // n_buckets for index in range(1, n_buckets))
    return ["", *(f"{start:0{SLICE_LENGTH}x}" for start in starts), "\U0010ffff"]


def _batches(table: pa.Table) -> Iterator[pa.Table]:
    sizes = table["size"].to_numpy() if "size" in table.column_names else np.zeros(len(table))
    shares = np.maximum(sizes / BATCH_BYTES, 1 / BATCH_ROWS)
    starts = np.unique((np.cumsum(shares) - shares).astype(np.int64), return_index=True)[1]
    for start, end in zip(starts, [*starts[1:], len(table)], strict=True):
        yield table.slice(start, end - start)


def _count(bucket: Bucket, **counts: int) -> None:
    storage.write_json(storage.join(bucket.workspace, "neo4j", f"{min(counts)}-{bucket.index}.json"), counts)
