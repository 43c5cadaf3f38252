"""Files by path or URL. URLs go through Beam, which a local build never has to import."""

import errno
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms import object_store


class File(NamedTuple):
    path: str
    size: int


def is_url(path: str) -> bool:
    return "://" in path


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def absolute(path: str) -> str:
    """The one name of a place, whichever directory or link it was reached from."""
    return path.rstrip("/") if is_url(path) else os.path.realpath(os.path.expanduser(path))


def open_read(path: str, *, read_ahead: int = 16 << 20) -> BinaryIO:
    """Open the raw, seekable bytes. An object store fetches `read_ahead` of them at a time."""
    if is_url(path):
        return cast(BinaryIO, object_store.open_object(path, "rb", read_buffer_size=read_ahead))
    return open(path, "rb")


def read_range(path: str, offset: int, length: int) -> bytes:
    with open_read(path, read_ahead=length) as stream:
        stream.seek(offset)
        return stream.read(length)


def read_json(path: str) -> Any:
    with open_read(path) as stream:
        return json.load(stream)


def write_json(path: str, data: Any) -> None:
    with open_write(path) as stream:
        stream.write(json.dumps(data, indent=1).encode() + b"\n")


@contextmanager
def open_write(path: str) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all, making its folder if need be."""
    if is_url(path):
        # Beam publishes an object even when its writer fails, so the upload starts once it is whole.
        with tempfile.TemporaryFile() as spool:
            yield cast(BinaryIO, spool)
            spool.seek(0)
            with object_store.open_object(path, "wb") as upload:
                shutil.copyfileobj(spool, upload)
        return
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def exists(path: str) -> bool:
    return object_store.exists(path) if is_url(path) else os.path.exists(path)


def move(source: str, target: str) -> None:
    """Move a file over another, within one filesystem."""
    if is_url(source):
        object_store.move(source, target)
    else:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)


def list_files(folder: str) -> list[File]:
    """Every file below a folder, sorted by path. A missing folder has none."""
    if is_url(folder):
        return sorted(map(File._make, object_store.below(folder.rstrip("/"))))
    paths = (os.path.join(root, name) for root, _, names in os.walk(folder) for name in names)
    return sorted(File(path, os.path.getsize(path)) for path in paths)


def delete(path: str) -> None:
    """Delete a file or a whole folder, if it exists."""
    if is_url(path):
        object_store.delete(path)
    elif os.path.isdir(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Turn a filesystem's failure into one line for the user."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise KgError(f"{place}: the disk is full. Free some space and run the command again.") from error
        raise _failure(error.filename or place, error.strerror or str(error)) from error
    except Exception as error:
        if missing := re.match(r"(AWS|GCP) dependencies are not installed", str(error)):
            scheme, extra = {"AWS": ("s3", "aws"), "GCP": ("gs", "gcp")}[missing[1]]
            raise KgError(
                f"{scheme}:// URLs need more libraries. Install kg-pipeline with its [{extra}] extra."
            ) from error
        if type(error).__module__.startswith(object_store.CLIENT_MODULES):
            raise _failure(place, str(error)) from error
        raise


def _failure(place: str, cause: str) -> KgError:
    return KgError(f"{place}: {' '.join(cause.split())}. Check the path and your access to it.")
