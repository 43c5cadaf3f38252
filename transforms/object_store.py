"""Objects in S3 and Google Cloud Storage, through Beam. Beam is imported on first use."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from kg_pipeline.models.errors import KgError

CLIENT_MODULES = ("apache_beam.io", "botocore", "google.api_core", "google.auth", "google.cloud")
"""Where the errors of a store come from. Few of them are OSErrors."""

_pending_options: list[str] = []


def configure(beam_options: Sequence[str]) -> None:
    """Have this process open URLs with these Beam options, such as --s3_endpoint_url."""
    _pending_options[:] = beam_options


def filesystems() -> Any:
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.pipeline_options import PipelineOptions

    # S3 cannot be opened without options, even empty ones, and only Beam's own workers have them already.
    if _pending_options or FileSystems._pipeline_options is None:
        FileSystems.set_options(PipelineOptions(list(_pending_options)))
        _pending_options.clear()
    return FileSystems


def _store(url: str) -> Any:
    """The layer below Beam's filesystems, which make a new client for every operation."""
    if url.startswith("gs://"):
        return _gcs(filesystems()._pipeline_options)
    if not url.startswith("s3://"):
        raise KgError(f"{url.partition('://')[0]}:// URLs cannot be opened. Use gs:// or s3://.")
    from apache_beam.io.aws.s3io import S3IO

    # A client remembers its one open download, so each use gets a copy that shares the connections.
    return S3IO(client=copy.copy(_s3_client(filesystems()._pipeline_options)))


@lru_cache(maxsize=1)
def _gcs(options: Any) -> Any:
    from apache_beam.io.gcp.gcsio import GcsIO

    return GcsIO(pipeline_options=options)


@lru_cache(maxsize=1)
def _s3_client(options: Any) -> Any:
    from apache_beam.io.aws.s3io import S3IO

    return S3IO(options=options).client


def open_object(url: str, mode: str, **options: int) -> Any:
    """The raw bytes. Beam's own decompression would hide a cut-off file."""
    return _store(url).open(url, mode, **options)


def exists(url: str) -> bool:
    return bool(_store(url).exists(url))


def checksum(url: str) -> str:
    """A string that changes whenever the object does."""
    return str(_store(url).checksum(url))


def move(source: str, target: str) -> None:
    _store(source).rename(source, target)


def below(folder: str) -> list[tuple[str, int]]:
    """The URL and size of every object whose name starts with the folder's, and a slash."""
    return list(_store(folder).list_files(f"{folder}/"))


def delete(url: str) -> None:
    """Delete an object and all below it. Beam's filesystem would take each name in gs:// for a glob."""
    store = _store(url)
    delete_all = store.delete_batch if url.startswith("gs://") else store.delete_files
    urls = [name for name, _ in below(url)] + ([url] if exists(url) else [])
    for name, error in delete_all(urls):
        if error:
            raise OSError(f"{name} cannot be deleted ({error})")
