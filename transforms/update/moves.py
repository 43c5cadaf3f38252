"""Work out where the previous build's input files are now.

A file has moved when its old path no longer exists and at least half of its documents turn up in one new
file. The same test on a folder carries along the files in it that were edited, or not read this time.
A shared name or shared record ids count for nothing.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from kg_pipeline.transforms import ledger, storage
from kg_pipeline.transforms.exchange import Bucket, to_rows, to_table
from kg_pipeline.transforms.job import Job

SIGHTINGS = pa.schema([("old", pa.string()), ("new", pa.string()), ("n_documents", pa.int64())])


class Fate(NamedTuple):
    """What became of an old input file."""

    now: str
    gone: bool = False
    """Its old path is known not to exist."""
    read: bool = False
    in_doubt: bool = False
    """It may hold more than was read, so nothing of it is pruned."""


FATES = pa.schema(
    [("file", pa.string()), ("now", pa.string()), *((name, pa.bool_()) for name in Fate._fields[1:])]
)

type Move = tuple[str, str]


def trace_files(job: Job, bucket: Bucket) -> None:
    """In the first bucket: tell every bucket the fate of each old file."""
    if bucket.index:
        return
    read = set(bucket.read("files read", ledger.FILES)["file"].to_pylist())
    doubtful = set(bucket.read("in doubt", ledger.FILES)["file"].to_pylist())
    sightings: dict[str, Counter[str]] = defaultdict(Counter)
    for old, new, count in to_rows(bucket.read("sightings", SIGHTINGS)):
        sightings[old][new] += count
    for file in bucket.read("old files", ledger.FILES)["file"].to_pylist():
        sightings.setdefault(file, Counter())

    @cache
    def exists(file: str) -> bool:
        return file in read or storage.exists(file)

    graph_move = differing_folders(job.previous_output or job.output, job.output)
    moved = find_moves(sightings, read, exists, graph_move)
    places_read = {place for file in read for place in _with_parents(file)}
    fates = []
    for file, seen in sightings.items():
        now = moved.get(file, file)
        gone = file in moved or (any(seen) and not exists(file))
        # A folder that could not be listed leaves everything below it in doubt.
        in_doubt = bool(doubtful) and any(place in doubtful for place in _with_parents(now))
        if gone or now in places_read or in_doubt:
            fates.append((file, *Fate(now, gone, now in places_read, in_doubt)))
    bucket.broadcast("fates", to_table(fates, FATES))


def find_moves(
    sightings: dict[str, Counter[str]], read: Collection[str], exists: Callable[[str], bool], graph_move: Move
) -> dict[str, str]:
    """The new path of each old file that moved. Inputs that moved along with the graph need no evidence."""
    support: Counter[Move] = Counter()
    for old, seen in sightings.items():
        for new, count in seen.items():
            if new and not exists(old):
                support[old, new] += count
                if differing_folders(old, new) != (old, new):
                    support[differing_folders(old, new)] += count
    candidates = sorted(support, key=lambda move: (-support[move], move))
    if graph_move[0] != graph_move[1]:
        candidates.append(graph_move)

    files = sorted(sightings)
    moved: dict[str, str] = {}
    for before, after in candidates:
        # "0" is the character after "/", so this range is everything below the folder.
        below = files[bisect_left(files, f"{before}/") : bisect_left(files, f"{before}0")]
        members = [before] if before in sightings else below
        paths = {old: after + old[len(before) :] for old in members if old not in moved and not exists(old)}
        compared = [old for old, new in paths.items() if new in read]
        shared = sum(sightings[old][paths[old]] for old in compared)
        total = sum(sightings[old].total() for old in compared)
        if (shared and 2 * shared >= total) or (before, after) == graph_move:
            moved |= {old: new for old, new in paths.items() if exists(new)}
    return moved


def differing_folders(old: str, new: str) -> Move:
    """The two paths without the names that they both end in."""
    before, after = old.split("/"), new.split("/")
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
        del before[-1], after[-1]
    return "/".join(before), "/".join(after)


def _with_parents(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
