"""One writer at a time for a graph folder.

On a disk, the operating system holds the lock and drops it when its process dies. An object store has no
locks, so there the writer renews a lease. Either way, a build commits only if it was the last to claim the
folder, which also stops a cluster job whose launcher has gone.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.job import OWNER, STATE

LEASE_SECONDS = 60


class Busy(KgError):
    def __init__(self, folder: str) -> None:
        super().__init__(f"{folder} is being written by another build. Wait for it, or choose another -o.")


@contextmanager
def claim(folder: str, build_id: str) -> Iterator[None]:
    """Be the folder's only writer, or raise `Busy`."""
    with (_lease if storage.is_url(folder) else _lock)(folder, build_id):
        yield


def owner(folder: str) -> str | None:
    """The last build that claimed the folder."""
    return _read_claim(folder).get("build_id")


def _claim_path(folder: str) -> str:
    return storage.join(folder, OWNER)


def _read_claim(folder: str) -> dict[str, Any]:
    return storage.read_json(_claim_path(folder)) if storage.exists(_claim_path(folder)) else {}


def _write_claim(folder: str, build_id: str, expires: float = 0) -> None:
    storage.write_json(_claim_path(folder), {"build_id": build_id, "expires": expires})


@contextmanager
def _lock(folder: str, build_id: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(storage.join(folder, STATE, "lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Busy(folder) from None
    try:
        _write_claim(folder, build_id)
        yield
    finally:
        lock.release()


@contextmanager
def _lease(folder: str, build_id: str) -> Iterator[None]:
    if _read_claim(folder).get("expires", 0) > time.time():
        raise Busy(folder)
    _write_claim(folder, build_id, time.time() + LEASE_SECONDS)
    with renewing(folder, build_id):
        yield


@contextmanager
def renewing(folder: str, build_id: str) -> Iterator[None]:
    """Keep a build's lease alive, as long as no later build has claimed the folder."""
    released = threading.Event()

    def renew(expires: float) -> None:
        # A missed renewal is harmless: ownership is checked again at the commit.
        with suppress(Exception):
            if owner(folder) == build_id:
                _write_claim(folder, build_id, expires)

    def keep_alive() -> None:
        while not released.wait(LEASE_SECONDS / 4):
            renew(time.time() + LEASE_SECONDS)

    renew(time.time() + LEASE_SECONDS)
    thread = threading.Thread(target=keep_alive, daemon=True)
    thread.start()
    try:
        yield
    finally:
        released.set()
        thread.join()
        renew(0)
