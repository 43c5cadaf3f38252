"""The bytes that a reader works on: a file, its decompressed form, or a member of an archive."""

import io
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from kg_pipeline.transforms.read import limits
from kg_pipeline.transforms.read.records import Fields, Reason, Refusal

BLOCK = 1 << 16


class Source:
    """A forward-only stream that delivers every byte before a fault, and then raises the fault."""

    def __init__(self, name: str, stream: IO[bytes], fields: Fields, outer: Source | None = None) -> None:
        self.name = name
        self.fields = fields
        self.n_bytes = 0
        self._stream = stream
        self._file: Source = outer._file if outer else self
        self._depth: int = outer._depth + 1 if outer else 0
        self._n_unpacked = 0
        self._fault: Exception | None = None
        self._ahead = b""
        self._queue: deque[bytes] = deque()

    def unpack(self, name: str, stream: IO[bytes]) -> Source:
        """A stream that comes out of this one, and counts against its file's limits."""
        if self._depth >= limits.MAX_PACKING_DEPTH:
            raise Refusal(
                Reason.OVER_LIMIT, f"It is packed more than {limits.MAX_PACKING_DEPTH} deep. Unpack it first."
            )
        return Source(name, stream, self.fields, self)

    def peek(self) -> bytes:
        """The next block, which is left to be read. It is short or empty if a fault comes first."""
        if not self._ahead:
            if not self._queue and self._depth:
                self._look_ahead()
            self._ahead = self._queue.popleft() if self._queue else self._pull()
        return self._ahead

    def read(self, size: int = BLOCK) -> bytes:
        """`size` bytes, or fewer before the end or a fault."""
        data = b""
        while len(data) < size and (ahead := self.peek()):
            data, self._ahead = data + ahead[: size - len(data)], ahead[size - len(data) :]
        if size and not data and self._fault:
            raise self._fault
        return data

    def seekable(self) -> bool:
        return False

    def blocks(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def tell(self) -> int:
        return self.n_bytes - len(self._ahead) - sum(map(len, self._queue))

    @contextmanager
    def random_access(self) -> Iterator[IO[bytes]]:
        """The whole stream, for formats that keep their index at the end."""
        if self._file is self:
            self._stream.seek(0)
            self._ahead = b""
            yield self._stream
            return
        with tempfile.TemporaryFile() as spool:
            shutil.copyfileobj(self, spool)
            spool.seek(0)
            yield spool

    def _pull(self) -> bytes:
        # A decompressor's read() drops what it has gathered when it meets a fault. Its read1() does not.
        read = cast(io.BufferedIOBase, self._stream).read1 if self._depth else self._stream.read
        data = b""
        try:
            while not self._fault and len(data) < BLOCK and (piece := read(BLOCK - len(data))):
                data += piece
                self.n_bytes += len(piece)
                if self._depth:
                    self._file._n_unpacked += len(piece)
                    limits.check_ratio(self._file._n_unpacked, self._file._n_packed())
        except Exception as fault:
            self._fault = fault
        return data

    def _look_ahead(self) -> None:
        """Unpack a likely bomb as far as its limit at once, rather than after parsing all that it holds."""
        while (
            self._file._n_unpacked > BLOCK + limits.MAX_RATIO * self._file._n_packed()
            and len(self._queue) * BLOCK < 2 * limits.RATIO_GRACE_BYTES
            and (block := self._pull())
        ):
            self._queue.append(block)
        if isinstance(self._fault, Refusal):
            self._queue.clear()

    def _n_packed(self) -> int:
        return self._stream.tell() - len(self._ahead)
