"""How several graphs share one node or edge.

Each graph that holds it marks it with a property `_graph_ID`, whose value is the stamp of that graph's row.
While the stamps agree, its properties are that row. Where they differ, `_claims` keeps each row, and its
properties are their union. So a graph that comes or goes takes nothing from the others.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kg_pipeline.transforms.write.neo4j.names import OWNER_PREFIX
from kg_pipeline.transforms.write.neo4j.rows import EVIDENCE_LISTS, MAX_EVIDENCE

CLAIMS = "_claims"
KEPT = "_kept"
"""Marks a node that was the user's before a graph took it up, so that it outlives the graph."""

type Properties = dict[str, Any]
type Merge = Callable[[list[Properties]], Properties]


def is_bookkeeping(key: str) -> bool:
    return key in (CLAIMS, KEPT) or key.startswith(OWNER_PREFIX)


def owners(properties: Mapping[str, Any]) -> dict[str, int]:
    """The stamp of each graph that holds a node or an edge, by its owner key."""
    return {
        key: stamp for key, stamp in properties.items() if key.startswith(OWNER_PREFIX) and stamp is not None
    }


def revise(
    current: Properties, key: str, row: Properties | None, *, fields: Sequence[str], merge: Merge
) -> Properties:
    """The properties to set, or with None to remove, when graph `key` writes `row` or lets go.

    `row` holds the `fields` and its `stamp`.
    """
    rows = json.loads(current.get(CLAIMS, "{}"))
    stamps = {str(stamp) for owner, stamp in owners(current).items() if owner != key}
    held = {stamp: rows.get(stamp) or {name: current.get(name) for name in fields} for stamp in stamps}
    if row:
        held[str(row["stamp"])] = {name: row[name] for name in fields}
    changes = {key: row["stamp"] if row else None, CLAIMS: None}
    if len(held) > 1:
        # The best attested row comes first, and the order of the loads does not matter.
        ranked = sorted(held, key=lambda stamp: (-(held[stamp]["n_documents"] or 0), stamp))
        claims = json.dumps(held, ensure_ascii=False, sort_keys=True)
        return merge([held[stamp] for stamp in ranked]) | changes | {CLAIMS: claims}
    return next(iter(held.values()), {}) | changes


def merge_nodes(rows: list[Properties]) -> Properties:
    """The first row, with every other name as an alias."""
    first = {name: next((row[name] for row in rows if row[name] is not None), None) for name in rows[0]}
    other_names = [row["name"] for row in rows if row["name"] not in (first["name"], None)]
    aliases = [alias for row in rows for alias in row["aliases"] or ()]
    return first | {"aliases": list(dict.fromkeys([*aliases, *other_names]))}


def merge_edges(rows: list[Properties]) -> Properties:
    """The highest confidence and all the evidence. A document in two graphs counts once."""
    pieces: dict[tuple[str, str], tuple[str, ...]] = {}
    for row in rows:
        for piece in zip(*(row[name] or () for name in EVIDENCE_LISTS), strict=False):
            pieces.setdefault(piece[:2], piece)
    kept = list(pieces.values())[:MAX_EVIDENCE]
    return {
        "id": rows[0]["id"],
        "confidence": max(row["confidence"] or 0.0 for row in rows),
        "n_documents": max(rows[0]["n_documents"] or 0, len({document for _, document in pieces})),
        **{name: [piece[index] for piece in kept] for index, name in enumerate(EVIDENCE_LISTS)},
    }
