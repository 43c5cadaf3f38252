"""gzip, bz2, xz and zstd, with any number of streams."""

import gzip
import importlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any, cast

from kg_pipeline.transforms.read.reading import read_source
from kg_pipeline.transforms.read.records import Item, Reason, Reject
from kg_pipeline.transforms.read.source import Source

_ZSTD = ("compression.zstd", "ZstdDecompressor")
_CHECKED_BLOCKS = 64
_DECOMPRESSORS = {b"BZ": ("bz2", "BZ2Decompressor"), b"\xfd7": ("lzma", "LZMADecompressor")}


def read(source: Source) -> Iterator[Item]:
    inner = decompress(source)
    for item in read_source(inner):
        if isinstance(item, Reject) and item.source == source.name and item.reason == Reason.UNSUPPORTED:
            # Damage comes out as nonsense until the checksum at the end of its block is reached.
            for _ in islice(inner.blocks(), _CHECKED_BLOCKS):
                pass
        yield item


def decompress(source: Source) -> Source:
    stream: object
    if (magic := source.peek()[:2]) == b"\x1f\x8b":
        stream = gzip.open(cast(IO[bytes], source))  # noqa: SIM115
    else:
        module, name = _DECOMPRESSORS.get(magic, _ZSTD)
        stream = _Streams(source, getattr(importlib.import_module(module), name))
    return source.unpack(source.name, cast(IO[bytes], stream))


class _Streams:
    """One stream after another. `bz2.open` and `lzma.open` would stop at a damaged one without a word."""

    def __init__(self, source: Source, new_decompressor: Callable[[], Any]) -> None:
        self._source = source
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()

    def read1(self, size: int) -> bytes:
        while True:
            packed = b""
            if self._decompressor.eof:
                packed = self._decompressor.unused_data
                while not (packed := packed.lstrip(b"\0")):  # Padding.
                    if not (packed := self._source.read()):
                        return b""
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._source.read()):
                raise EOFError
            if data := self._decompressor.decompress(packed, size):
                return bytes(data)
