"""Turn columns into text with Arrow's string kernels, for the sinks that write a line or more a row."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from kg_pipeline.transforms.graph import read_part

type Pieces = list[str | pa.Array]
"""Text for each row: constants and string columns, side by side."""

read_batches = partial(read_part, batch_rows=2048)
"""So few rows at a time that their text stays in the CPU's cache on its way to the compressor."""


def concatenate(pieces: Pieces, null_handling: str = "emit_null") -> pa.Array:
    """Join the pieces of each row."""
    merged: Pieces = []
    for is_constant, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        alike = list(run)
        merged += ["".join(alike)] if is_constant else alike
    return pc.binary_join_element_wise(*merged, "", null_handling=null_handling)


def optional(pieces: Pieces) -> Pieces:
    """The same text, left out altogether in each row where one of its columns is null."""
    if any(not isinstance(piece, str) and piece.null_count for piece in pieces):
        return [concatenate(pieces).fill_null("")]
    return pieces


def render(pieces: Pieces) -> memoryview:
    """The UTF-8 text of all the rows, one after another."""
    return _characters(concatenate(pieces))


def escape(column: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    """Apply replacements in order. Most are rare, and one search of the bytes rules them out."""
    characters = bytes(_characters(column))
    for old, new in replacements.items():
        if old.encode() in characters:
            column = pc.replace_substring(column, old, new)
    return column


def map_distinct(column: pa.Array, function: Callable[[str], str]) -> pa.Array:
    """Apply a Python function once for each distinct value."""
    encoded = column.dictionary_encode()
    return pa.array(map(function, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


@contextmanager
def gzipped(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Compress with ISA-L, several times as fast as zlib. The same text gives the same bytes."""
    with igzip.GzipFile("", "wb", 1, stream, mtime=0) as compressed:  # type: ignore[no-untyped-call]
        yield cast(BinaryIO, compressed)


def _characters(column: pa.Array) -> memoryview:
    _, offsets, data = column.buffers()
    if data is None or not len(column):
        return memoryview(b"")
    bounds = np.frombuffer(offsets, np.int32, len(column) + 1, column.offset * 4)
    return memoryview(data)[bounds[0] : bounds[-1]]
