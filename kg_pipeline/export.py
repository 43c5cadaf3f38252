"""Write a graph as one file of another format, without harm to the graph or to the user's own files."""

import gzip
import os
import sys
import zlib
from contextlib import nullcontext

from kg_pipeline.folder import REPORT
from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.job import MANIFEST, STATE
from kg_pipeline.transforms.tables import TABLES
from kg_pipeline.transforms.write.graphml import graphml
from kg_pipeline.transforms.write.rdf import turtle
from kg_pipeline.transforms.write.rendering import gzipped

_WRITERS = {"turtle": turtle, "graphml": graphml}

_MARK = "Written by kg export"
"""Opens each export, so that a later one can tell it from a file of the user's own."""


def export_file(graph: Graph, format: str, output: str, *, force: bool = False) -> None:
    """Stream `turtle` or `graphml` to a path, a URL, or `-` for standard output.

    The file is gzipped if its name ends in .gz, and appears whole or not at all. Without `force`, it
    replaces nothing but an earlier export.
    """
    chunks = _WRITERS[format](graph, _MARK)
    if output == "-":
        sys.stdout.buffer.writelines(chunks)
        return
    path = storage.absolute(output)
    check_outside(graph, output)
    if output.endswith("/") or any(
        os.path.exists(name) and not os.path.isfile(name) for name in (output, path)
    ):
        raise KgError(f"{output} is not a file. Give -o a file's name, or - for standard output.")
    is_compressed = output.endswith(".gz")
    with storage.explained(output):
        if not force and storage.exists(path) and not _is_replaceable(path, is_compressed):
            raise KgError(f"{output} exists and is not an earlier export. Choose another -o, or add --force.")
        with storage.open_write(path) as file, (gzipped if is_compressed else nullcontext)(file) as stream:
            stream.writelines(chunks)


def check_outside(graph: Graph, output: str) -> None:
    """Refuse a place that the graph itself uses."""
    place = storage.join(storage.absolute(output).replace(os.sep, "/"), "")
    for name in (*TABLES, "rdf", REPORT, MANIFEST, STATE):
        if place.startswith(storage.join(storage.absolute(graph.path).replace(os.sep, "/"), name, "")):
            raise KgError(f"{output} would change the graph's own {name}. Choose another -o.")


def _is_replaceable(path: str, is_compressed: bool) -> bool:
    """Whether a file is empty or an earlier export."""
    with storage.open_read(path) as stream:
        try:
            start = (gzip.GzipFile(fileobj=stream) if is_compressed else stream).read(100)
        except gzip.BadGzipFile, EOFError, zlib.error:
            return False
    return not start or _MARK.encode() in start
