"""Input that is no file, saved as one in the workspace so that it is read like any other."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms import storage

type Spooled = tuple[str, int, str]
"""The file's path and size, and the source name of its documents."""

DOCUMENTS_SOURCE = "<python>"


def spool_stream(stream: BinaryIO, workspace: str) -> Spooled:
    """Named for its content, so that two streams with the same ids do not replace each other."""
    path = storage.join(workspace, "spool", "stdin")
    digest, size = hashlib.sha256(), 0
    with storage.open_write(path) as file:
        while block := stream.read(1 << 20):
            digest.update(block)
            size += file.write(block)
    if not size:
        raise KgError("Standard input is empty. Pipe documents in, or name files in place of -.")
    return path, size, f"<stdin {digest.hexdigest()[:8]}>"


def spool_documents(documents: Iterable[str | Mapping[str, Any]], workspace: str) -> Spooled:
    """Each is a text, or a mapping with `text` and perhaps `title` and `id`."""
    path = storage.join(workspace, "spool", f"{uuid.uuid4().hex}.jsonl")
    size = 0
    with storage.open_write(path) as file:
        for document in documents:
            size += file.write(json.dumps(_record(document)).encode() + b"\n")
    return path, size, DOCUMENTS_SOURCE


def _record(document: str | Mapping[str, Any]) -> dict[str, str]:
    fields = {"text": document} if isinstance(document, str) else document
    if not isinstance(fields, Mapping) or not isinstance(fields.get("text"), str):
        raise KgError(f'A document is a string, or a dict with a string under "text", not {document!r:.80}.')
    title, text, id = str(fields.get("title") or ""), fields["text"], fields.get("id")
    # A collection has no order, so a document without an id is known by its content.
    content = hashlib.sha256(json.dumps([title, text]).encode()).hexdigest()[:16]
    return {"id": content if id is None else str(id), "title": title, "text": text}
