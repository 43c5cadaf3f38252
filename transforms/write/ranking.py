"""Keep the best rows of a table that is too large to hold."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.transforms.tables import EVIDENCE

type Order = Sequence[tuple[str, str]]
"""Sort keys that end in a unique one, so that the result does not depend on the order of the rows."""

_SLACK_ROWS = 100_000


def best(batches: Iterable[pa.RecordBatch], schema: pa.Schema, order: Order, limit: int) -> pa.Table:
    """The first `limit` rows in that order."""

    def shrink(table: pa.Table) -> pa.Table:
        return table.take(pc.select_k_unstable(table, limit, order)) if table.num_rows else table

    return _reduce(batches, schema, shrink)


def best_of_each(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, group: str, order: Order, limit: int
) -> pa.Table:
    """The first `limit` rows in that order for each value of the column `group`."""

    def shrink(table: pa.Table) -> pa.Table:
        indices = pc.sort_indices(table, [(group, "ascending"), *order])
        groups = table[group].take(indices).combine_chunks().dictionary_encode().indices.to_numpy()
        ranks = np.arange(len(groups)) - np.searchsorted(groups, groups)
        return table.take(indices.filter(ranks < limit))

    return _reduce(batches, schema, shrink)


def best_evidence(batches: Iterable[pa.RecordBatch], limit: int) -> pa.Table:
    """The `limit` surest pieces of evidence of each triple."""
    order = [("confidence", "descending"), ("document_id", "ascending")]
    return best_of_each(batches, EVIDENCE, "triple_id", order, limit)


def ascending(*columns: str) -> Order:
    return [(column, "ascending") for column in columns]


def _reduce(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, shrink: Callable[[pa.Table], pa.Table]
) -> pa.Table:
    held: list[pa.RecordBatch] = []
    room = _SLACK_ROWS
    for batch in batches:
        held.append(batch)
        room -= batch.num_rows
        if room < 0:
            kept = shrink(pa.Table.from_batches(held, schema).combine_chunks())
            held, room = kept.to_batches(), max(_SLACK_ROWS, kept.num_rows)
    return shrink(pa.Table.from_batches(held, schema).combine_chunks())
