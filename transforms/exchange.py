"""How the steps of a build pass rows to each other.

Rows travel as Arrow files in a shared folder, split into buckets by a hash of their key. The runner
shuffles only references to them, so its memory does not follow the corpus. A step is a plain function
that handles one bucket.
"""

import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kg_pipeline.transforms import storage

# Handing a small part to Arrow's threads takes five times as long as the work.
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)

_REQUESTS_AT_ONCE = 8


class Part(NamedTuple):
    """A reference to rows of one channel, addressed to one bucket. Without a channel, it only wakes it."""

    bucket: int
    n_buckets: int
    channel: str = ""
    path: str = ""
    offset: int = 0
    length: int = 0
    n_rows: int = 0
    task: str = ""
    """Set by `fan_out`, to give this part a call of its own."""

    @property
    def key(self) -> str:
        """Parts with the same key go to the same call of a step."""
        return self.task or str(self.bucket)


class Bucket:
    """One step's view of one bucket. Channels that the step does not read go on to the next step."""

    def __init__(self, workspace: str, step: str, parts: Iterable[Part]) -> None:
        self.workspace = workspace
        self._step = step
        self._inbox = sorted(set(parts))
        self.index, self.count = self._inbox[0][:2]
        self._consumed = {""}
        self._outbox: list[Part] = []

    def peek(self, channel: str) -> Iterator[pa.Table]:
        """The rows sent to this bucket, a part at a time, left in place for the next step."""
        parts = [part for part in self._inbox if part.channel == channel]
        return _fetch(parts) if storage.is_url(self.workspace) else map(load, parts)

    def stream(self, channel: str) -> Iterator[pa.Table]:
        """The rows sent to this bucket, a part at a time. Their order depends on the sharding."""
        self._consumed.add(channel)
        return self.peek(channel)

    def read(self, channel: str, schema: pa.Schema) -> pa.Table:
        """All the rows sent to this bucket. Their order depends on the sharding."""
        return pa.concat_tables(list(self.stream(channel)) or [schema.empty_table()])

    def send(self, channel: str, table: pa.Table, *, by: str) -> None:
        """Send each row to the bucket of its column `by`, which holds a string key or the bucket's index."""
        if not len(table):
            return
        keys = table[by]
        targets = keys.to_numpy() if pa.types.is_integer(keys.type) else bucket_of(keys, self.count)
        ordered = table.take(np.argsort(targets, kind="stable"))
        sizes = np.bincount(targets, minlength=self.count)
        starts = np.cumsum(sizes) - sizes
        shares = ((int(i), ordered.slice(starts[i], sizes[i])) for i in np.flatnonzero(sizes))
        self._outbox += self._post(channel, shares)

    def send_to(self, index: int, channel: str, table: pa.Table) -> None:
        """Send all the rows to one bucket, which may be this one."""
        self._outbox += self._post(channel, [(index, table)])

    def broadcast(self, channel: str, table: pa.Table) -> None:
        """Send all the rows to every bucket."""
        [part] = self._post(channel, [(0, table)])
        self._outbox += [part._replace(bucket=index) for index in range(self.count)]

    def fan_out(self, channel: str, table: pa.Table, *, index: int | None = None) -> None:
        """Give the rows a call of their own in the next step, which must read them.

        That call stands for bucket `index`, or for each bucket in turn.
        """
        task = f"{self._inbox[0].key}.{len(self._outbox)}"
        turn = (self.index + len(self._outbox)) % self.count
        [part] = self._post(channel, [(turn if index is None else index, table)])
        self._outbox.append(part._replace(task=task))

    def resize(self, count: int) -> None:
        """Set the number of buckets. Only the first step, which has a single bucket, may do so."""
        self.count = count
        self._outbox += [Part(index, count) for index in range(1, count)]

    def output_path(self, folder: str, suffix: str) -> str:
        """This bucket's file in a folder of the staged graph. A retry writes the same path."""
        return storage.join(self.workspace, "graph", folder, f"part-{self.index:05}{suffix}")

    def write(self, name: str, table: pa.Table) -> None:
        """Stage this bucket's share of one of the graph's tables."""
        self.write_batches(name, table.schema, [table])

    def write_batches(self, name: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
        """The same, a piece at a time. Ids are hashes, which a dictionary would only make larger."""
        with (
            storage.open_write(self.output_path(name, ".parquet")) as stream,
            pq.ParquetWriter(stream, schema, compression="zstd", use_dictionary=False) as writer,
        ):
            for table in tables:
                writer.write_table(table)

    def outgoing(self) -> list[Part]:
        """What the next step receives from this bucket."""
        unread = [part for part in self._inbox if part.channel not in self._consumed]
        return [Part(self.index, self.count), *unread, *self._outbox]

    def _post(self, channel: str, shares: Iterable[tuple[int, pa.Table]]) -> list[Part]:
        # A retry takes a new name, since another call may be reading what the first attempt wrote.
        path = storage.join(self.workspace, "exchange", self._step, f"{uuid.uuid4().hex[:16]}.arrow")
        parts, offset = [], 0
        with storage.open_write(path) as stream:
            for index, share in shares:
                payload = _serialise(share)
                stream.write(payload)
                parts.append(Part(index, self.count, channel, path, offset, len(payload), len(share)))
                offset += len(payload)
        return parts


type Step = Callable[[Bucket], None]
"""Picklable, and safe to run again: a module's function, or a `functools.partial` of one."""


def run_step(step: Step, workspace: str, name: str, parts: Iterable[Part]) -> list[Part]:
    """Run a step on the parts of one bucket."""
    bucket = Bucket(workspace, name, parts)
    step(bucket)
    return bucket.outgoing()


def to_table(rows: Iterable[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    """A table from tuples whose fields are in the schema's order."""
    return pa.Table.from_struct_array(pa.array(list(rows), pa.struct(schema)))


def to_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """The rows of a table, as tuples."""
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def bucket_of(keys: pa.ChunkedArray, count: int) -> np.ndarray:
    """The bucket of each key, the same in every process."""
    encoded = keys.combine_chunks().dictionary_encode()
    distinct = encoded.dictionary.cast(pa.large_binary()).to_pylist()
    hashes = np.fromiter(map(zlib.crc32, distinct), np.int64, len(distinct))
    return np.asarray((hashes % count)[encoded.indices.to_numpy()])


def _serialise(table: pa.Table) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


def _fetch(parts: list[Part]) -> Iterator[pa.Table]:
    """An object store is slow to answer each request, so several wait at once."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        for start in range(0, len(parts), _REQUESTS_AT_ONCE):
            yield from threads.map(load, parts[start : start + _REQUESTS_AT_ONCE])


def load(part: Part) -> pa.Table:
    """The rows that a part refers to."""
    payload = storage.read_range(part.path, part.offset, part.length)
    return pa.ipc.open_stream(payload, options=_READING).read_all()
