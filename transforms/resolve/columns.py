"""Operations on whole columns, so that no step loops over rows in Python."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

type Ints = npt.NDArray[np.int64]
type Mask = npt.NDArray[np.bool_]
type Column = pa.Array | pa.ChunkedArray


def array(column: Column) -> npt.NDArray[Any]:
    return np.asarray(column.to_numpy(zero_copy_only=False))


def encode(column: Column) -> tuple[Ints, pa.Array]:
    """A code for each row, and the distinct values that the codes index."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    encoded = column.dictionary_encode(null_encoding="encode")
    return array(encoded.indices).astype(np.int64), encoded.dictionary


def encode_sorted(column: Column) -> tuple[Ints, pa.Array]:
    """As `encode`, with codes that sort as their values do."""
    codes, distinct = encode(column)
    order = array(pc.sort_indices(distinct))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return ranks[codes], distinct.take(order)


def group(*codes: npt.NDArray[Any]) -> tuple[Ints, Ints]:
    """Number the distinct combinations of non-negative codes: each row's group, and a row of each group."""
    groups = codes[0].astype(np.int64)
    for more in codes[1:]:
        width = int(more.max(initial=0)) + 1
        if int(groups.max(initial=0)) * width >= 2**62:
            groups = encode(pa.array(groups))[0]
        groups = groups * width + more
    groups, distinct = encode(pa.array(groups))
    rows = np.empty(len(distinct), np.int64)
    rows[groups] = np.arange(len(groups))
    return groups, rows


def starts_run(*codes: npt.NDArray[Any]) -> Mask:
    """Which rows differ from the row before."""
    starts = np.zeros(len(codes[0]), bool)
    starts[:1] = True
    for column in codes:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def first_by(groups: Ints, *order: npt.NDArray[Any]) -> Ints:
    """For each group in ascending order, its row with the lowest values of `order`, the first deciding."""
    rows = np.lexsort((*reversed(order), groups))
    return rows[starts_run(groups[rows])]


def total(groups: Ints, weights: npt.NDArray[Any]) -> Ints:
    return np.bincount(groups, weights).astype(np.int64)


def position(values: Column, among: Column | list[str]) -> Ints:
    """Where each value first occurs in `among`, or -1."""
    value_set = pa.array(among, pa.string()) if isinstance(among, list) else among
    return array(pc.index_in(values, value_set=value_set).fill_null(-1)).astype(np.int64)


def content_ids(*columns: Column) -> pa.Array:
    """A 96-bit hash of each row's texts."""
    joined = pc.binary_join_element_wise(*columns, "\x1f").cast(pa.binary())
    return strings(blake2b(row, digest_size=12).hexdigest() for row in joined.to_pylist())


def strings(texts: Iterable[str | None]) -> pa.Array:
    return pa.array(list(texts), pa.string())


def replaced(table: pa.Table, **columns: Any) -> pa.Table:
    """The table with some columns replaced or added."""
    return pa.table({name: table[name] for name in table.column_names} | columns)
