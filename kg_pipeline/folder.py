"""A graph folder: opening it, and replacing its graph in a way that no interruption can damage.

A build stages its files, then writes a journal. From that moment the commit only moves and deletes files,
and whoever opens the folder next can complete it.
"""

import hashlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

from kg_pipeline import lock
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.schema import Schema
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.job import MANIFEST, STATE, workspace_of
from kg_pipeline.transforms.ledger import KEPT, UNFINISHED_FOLDER
from kg_pipeline.transforms.tables import TABLES

FORMAT_VERSION = 1
REPORT = "report.html"

type Manifest = dict[str, Any]

_OWN_FILE = re.compile(rf"{re.escape(REPORT)}|({re.escape(STATE)}/)?\w+/part-\d+[.\w]+")


def open_graph(path: str | os.PathLike[str]) -> Graph:
    """Open a finished graph, on a disk or at a URL."""
    manifest = read_manifest(path)
    schema = Schema.from_json(manifest["schema"])
    folder = storage.absolute(os.fspath(path))
    return Graph(folder, schema, manifest["graph_id"], manifest["settings"]["base_iri"])


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """The manifest of a finished graph: its model, settings and counts."""
    name = os.fspath(path)
    folder = storage.absolute(name)
    with storage.explained(name):
        while storage.exists(_journal(folder)):
            try:
                with lock.claim(folder, "reader"):
                    complete_commit(folder)
            except lock.Busy:
                time.sleep(0.1)
        manifest = find_manifest(folder)
        if manifest is None:
            raise KgError(f"{name} holds no finished graph. Make one with: kg build INPUT -o {name}")
        check_whole(folder, manifest)
    return manifest


def find_manifest(folder: str) -> Manifest | None:
    """The folder's manifest as it stands, if it has one that `kg` wrote."""
    path = storage.join(folder, MANIFEST)
    try:
        manifest: Manifest = storage.read_json(path) if storage.exists(path) else {}
    except ValueError:
        return None
    if not isinstance(manifest, dict) or not {"format_version", "graph_id"} <= manifest.keys():
        return None
    if manifest["format_version"] != FORMAT_VERSION:
        raise KgError(
            f"{folder} has graph format {manifest['format_version']}, and this version of kg reads format "
            f"{FORMAT_VERSION}. Upgrade kg-pipeline, or build into a new folder."
        )
    _check_names(path, manifest["files"])
    return manifest


def check_whole(folder: str, manifest: Manifest, tables: tuple[str, ...] = tuple(TABLES)) -> None:
    """Refuse a graph that has lost part of a table, which would otherwise pass for a smaller graph."""
    for table in tables:
        present = set(names_below(folder, table))
        for name in manifest["files"]:
            if name.startswith(f"{table}/") and name not in present:
                raise KgError(f"{folder} has lost {name}. Restore it, or build into a new folder.")


def check_unused(folder: str) -> None:
    """Refuse to start a graph where its files would mix with the user's own."""
    for name in (MANIFEST, REPORT, *TABLES, "rdf"):
        path = storage.join(folder, name)
        if (storage.exists(path) and not os.path.isdir(path)) or storage.list_files(path):
            raise _in_the_way(path)


def names_below(folder: str, *names: str) -> list[str]:
    """The files below part of a folder, relative to the folder."""
    files = storage.list_files(storage.join(folder, *names))
    return [file.path[len(folder) + 1 :].replace(os.sep, "/") for file in files]


def commit(folder: str, manifest: Manifest) -> None:
    """Replace the folder's graph with the staged one that the manifest describes."""
    build_id = manifest["build_id"]
    previous = find_manifest(folder)
    ours = {*previous["files"], MANIFEST} if previous else set()
    # `rm -r DIR/*` leaves the hidden folder, whose parts no manifest lists any more.
    hidden = (name for table in KEPT if table.startswith(STATE) for name in names_below(folder, table))
    ours.update(filter(is_own_file, hidden))
    for name in {*manifest["files"], MANIFEST} - ours:
        if storage.exists(storage.join(folder, name)):
            raise _in_the_way(storage.join(folder, name))
    storage.write_json(storage.join(workspace_of(folder, build_id), "graph", MANIFEST), manifest)
    obsolete = sorted(ours - {*manifest["files"], MANIFEST})
    # Checked last, since a later build deletes the staged files unless it finds their journal.
    if lock.owner(folder) != build_id:
        raise KgError(f"{folder} was claimed by a later build, so this one was dropped. Run it again.")
    storage.write_json(_journal(folder), {"build_id": build_id, "obsolete": obsolete})
    complete_commit(folder)


def complete_commit(folder: str) -> None:
    """Carry out the journal, if there is one. The caller has claimed the folder."""
    if not storage.exists(_journal(folder)):
        return
    journal = storage.read_json(_journal(folder))
    staged = storage.join(workspace_of(folder, os.path.basename(journal["build_id"])), "graph")
    waiting = names_below(staged)
    if MANIFEST in waiting:
        waiting.remove(MANIFEST)
        _check_names(_journal(folder), journal["obsolete"])
        storage.delete(storage.join(folder, MANIFEST))
        for name in journal["obsolete"]:
            storage.delete(storage.join(folder, name))
        for name in [*filter(is_own_file, waiting), MANIFEST]:
            storage.move(storage.join(staged, name), storage.join(folder, name))
    storage.delete(storage.join(folder, UNFINISHED_FOLDER))
    for cache in query_caches(folder):
        # It quotes documents that may be gone now. Another user's cache is left to their next query.
        shutil.rmtree(cache, ignore_errors=True)
    storage.delete(_journal(folder))


def query_caches(folder: str) -> list[Path]:
    """Where `kg query` may keep its copy of a graph: in the folder, or else in the user's cache."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    name = hashlib.blake2b(os.fsencode(folder), digest_size=12).hexdigest()
    inside = [] if storage.is_url(folder) else [Path(folder, STATE, "query")]
    return [*inside, home / "kg-pipeline" / "query" / name]


def is_own_file(name: str) -> bool:
    """Whether a build could have written a file of this name, relative to the graph folder."""
    return _OWN_FILE.fullmatch(name) is not None


def _check_names(listing: str, names: list[str]) -> None:
    for name in names:
        if not is_own_file(name):
            raise KgError(f"{listing} lists {name!r}, which is no file of a graph. Build into a new folder.")


def _journal(folder: str) -> str:
    return storage.join(folder, STATE, "commit.json")


def _in_the_way(path: str) -> KgError:
    return KgError(
        f"{path} is not part of a graph, and the build needs its name. Move it, or choose another -o."
    )
