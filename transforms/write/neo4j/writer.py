"""The Cypher of a load. Each function is one transaction, and is safe to run again after it has committed.

MERGE locks both ends of an edge, so parallel writers queue and deadlock on hubs. Here a transaction locks
the slices of the id space that its subjects fall in, looks up what exists, and creates the rest.

Labels and types travel as data, since a statement for each type would cost more than the writing. Neo4j
5.26.3 ignored a change to a bare type parameter, so they come from a list, and each one written is checked.

Look-ups name their index. With statistics from before the load, the planner may scan it all for each row.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms.write.neo4j import claims
from kg_pipeline.transforms.write.neo4j.names import ENTITY, label
from kg_pipeline.transforms.write.neo4j.rows import EDGE_PROPERTIES, NODE_PROPERTIES, labels

if TYPE_CHECKING:
    from neo4j import Transaction

CONSTRAINT = "CREATE CONSTRAINT kg_entity_id IF NOT EXISTS FOR (e:Entity) REQUIRE e.id IS UNIQUE"
NAME_INDEX = "CREATE INDEX kg_entity_name IF NOT EXISTS FOR (e:Entity) ON (e.name)"

PAGE_SIZE = 5000
SLICE_LENGTH = 2
"""Ids that start with the same characters form a slice, which one transaction at a time may change."""

# The constraint locks a new id until the transaction ends, so these locks leave nothing behind.
_LOCK = "UNWIND $locks AS name CREATE (lock:Entity {id: 'kg lock ' + name}) DELETE lock"


class Page(NamedTuple):
    """Entities in order of id, each with one graph's stamps on it and on the edges that leave it."""

    ids: list[str]
    node_stamps: list[int | None]
    edge_stamps: list[list[int]]


class Writer(NamedTuple):
    """Writes for one graph. Writers with the same `turn` wait for each other."""

    key: str
    turn: int

    def survey(self, tx: Transaction, start: str, end: str) -> Page:
        """The first entities whose ids lie from `start` to just before `end`."""
        query = f"""
            MATCH (e:Entity) WHERE e.id >= $start AND e.id < $end
            WITH e ORDER BY e.id LIMIT {PAGE_SIZE}
            RETURN collect(e.id), collect([e.{self.key}]),
                collect([(e)-[r]->() WHERE r.{self.key} IS NOT NULL | r.{self.key}])"""
        ids, node_stamps, edge_stamps = tx.run(query, start=start, end=end).single(strict=True)
        return Page(ids, [stamp for [stamp] in node_stamps], edge_stamps)

    def write_nodes(self, tx: Transaction, nodes: pa.Table) -> int:
        found = self._find_nodes(tx, nodes["id"])
        known = pc.is_in(nodes["id"], pa.array(found, pa.string()))
        written = self._revise_nodes(tx, [(found[row["id"]], row) for row in nodes.filter(known).to_pylist()])
        new = nodes.filter(pc.invert(known))
        clause = f"""
            CREATE (e:Entity:$($label[i]) {self._properties(NODE_PROPERTIES)})
            WITH e, i WHERE $label[i] IN labels(e)"""
        written += _create(tx, clause, new.append_column("label", labels(new)))
        return _checked(written, len(nodes), "nodes")

    def release_nodes(self, tx: Transaction, stale: pa.Table) -> int:
        """Let go of nodes. One goes unless another graph holds it, or the user has added anything to it."""
        found = self._find_nodes(tx, stale["subject_id"]).values()
        stamps = set(stale["stamp"].to_pylist())
        ours = [node for node in found if node.properties.get(self.key) in stamps]
        bare = [
            node.element_id
            for node in ours
            if node.properties.keys() <= {*NODE_PROPERTIES, self.key}
            and set(node.labels) <= {ENTITY, label(str(node.properties.get("type")))}
        ]
        self._revise_nodes(tx, [(node, None) for node in ours])
        tx.run(
            "UNWIND $bare AS id MATCH (e) WHERE elementId(e) = id AND NOT (e)--() DELETE e", bare=bare
        ).consume()
        return len(stale)

    def write_edges(self, tx: Transaction, edges: pa.Table) -> int:
        ids = edges["id"].to_pylist()
        found = {
            (edge.properties["id"], *edge.labels): edge
            for edge in self._find_edges(tx, edges["subject_id"], "id", ids)
        }
        written, new = 0, edges
        if found:
            known = pa.array([key in found for key in zip(ids, edges["type"].to_pylist(), strict=True)])
            rows = edges.filter(known).to_pylist()
            written = self._revise_edges(tx, [(found[row["id"], row["type"]], row) for row in rows])
            new = edges.filter(pc.invert(known))
        clause = f"""
            MATCH (s:Entity {{id: $subject_id[i]}}) USING INDEX SEEK s:Entity(id)
            MATCH (o:Entity {{id: $object_id[i]}}) USING INDEX SEEK o:Entity(id)
            CREATE (s)-[r:$($type[i]) {self._properties(EDGE_PROPERTIES)}]->(o)
            WITH r, i WHERE type(r) = $type[i]"""
        return _checked(written + _create(tx, clause, new), len(edges), "edges")

    def release_edges(self, tx: Transaction, stale: pa.Table) -> int:
        """Let go of edges. One goes unless another graph holds it."""
        found = self._find_edges(tx, stale["subject_id"], self.key, stale["stamp"].to_pylist())
        shared = [(edge, None) for edge in found if len(claims.owners(edge.properties)) > 1]
        self._revise_edges(tx, shared)
        last = [edge.element_id for edge in found if len(claims.owners(edge.properties)) == 1]
        tx.run("UNWIND $last AS id MATCH ()-[r]->() WHERE elementId(r) = id DELETE r", last=last).consume()
        return len(found)

    def _lock(self, tx: Transaction, ids: pa.ChunkedArray) -> None:
        slices = pc.unique(pc.utf8_slice_codeunits(ids, 0, SLICE_LENGTH)).to_pylist()
        tx.run(_LOCK, locks=[f"turn {self.turn}", *sorted(slices)]).consume()

    def _find_nodes(self, tx: Transaction, ids: pa.ChunkedArray) -> dict[str, _Element]:
        self._lock(tx, ids)
        query = """
            UNWIND $ids AS id MATCH (e:Entity {id: id}) USING INDEX SEEK e:Entity(id)
            RETURN collect([elementId(e), labels(e), properties(e)])"""
        return {node.properties["id"]: node for node in _elements(tx, query, ids=ids.to_pylist())}

    def _find_edges(
        self, tx: Transaction, subjects: pa.ChunkedArray, name: str, values: list[Any]
    ) -> list[_Element]:
        self._lock(tx, subjects)
        query = f"""
            UNWIND $subjects AS id MATCH (e:Entity {{id: id}})-[r]->() USING INDEX SEEK e:Entity(id)
            WHERE r.{name} IN $values
            RETURN collect([elementId(r), [type(r)], properties(r)])"""
        return _elements(tx, query, subjects=pc.unique(subjects).to_pylist(), values=values)

    def _revise_nodes(self, tx: Transaction, pairs: Sequence[_Revision]) -> int:
        revisions = []
        for node, row in pairs:
            changes = claims.revise(
                node.properties, self.key, row, fields=NODE_PROPERTIES, merge=claims.merge_nodes
            )
            if not claims.owners(node.properties):
                changes[claims.KEPT] = True
            old, new = (
                label(str(state.get("type", ""))) for state in (node.properties, node.properties | changes)
            )
            revisions.append([node.element_id, changes, [] if old in (new, ENTITY) else [old], new])
        return _update(tx, "(x)", "REMOVE x:$(change[2]) SET x:$(change[3])", revisions)

    def _revise_edges(self, tx: Transaction, pairs: Sequence[_Revision]) -> int:
        changes = [
            [
                edge.element_id,
                claims.revise(
                    edge.properties, self.key, row, fields=EDGE_PROPERTIES, merge=claims.merge_edges
                ),
            ]
            for edge, row in pairs
        ]
        return _update(tx, "()-[x]->()", "", changes)

    def _properties(self, fields: Sequence[str]) -> str:
        return "{" + ", ".join([f"{self.key}: $stamp[i]", *(f"{name}: ${name}[i]" for name in fields)]) + "}"


class _Element(NamedTuple):
    element_id: str
    labels: list[str]
    properties: claims.Properties


type _Revision = tuple[_Element, claims.Properties | None]


def _elements(tx: Transaction, query: str, **parameters: Any) -> list[_Element]:
    return [_Element(*fields) for fields in tx.run(query, parameters).single(strict=True)[0]]


def _create(tx: Transaction, clause: str, table: pa.Table) -> int:
    """Run a clause for each row `i`, and count the rows that come through it."""
    # Columns take half the time of a map for each row, on both sides of the wire.
    query = f"UNWIND range(0, size($id) - 1) AS i {clause} RETURN count(*)"
    return _count(tx, query, table.drop_columns("size").to_pydict()) if len(table) else 0


def _update(tx: Transaction, pattern: str, clause: str, changes: list[Any]) -> int:
    query = f"""
        UNWIND $changes AS change MATCH {pattern} WHERE elementId(x) = change[0]
        SET x += change[1] {clause} RETURN count(*)"""
    return _count(tx, query, {"changes": changes}) if changes else 0


def _count(tx: Transaction, query: str, parameters: dict[str, Any]) -> int:
    return int(tx.run(query, parameters).single(strict=True)[0])


def _checked(written: int, sent: int, what: str) -> int:
    if written != sent:
        raise KgError(
            f"Neo4j wrote {written:,} of a batch of {sent:,} {what}, so something else deleted nodes "
            "during the load. Run kg load to complete it."
        )
    return written
