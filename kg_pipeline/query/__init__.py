"""Cypher on a graph folder, with or without a server."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kg_pipeline.models.errors import KgError
from kg_pipeline.query.statement import Statement

if TYPE_CHECKING:
    from kg_pipeline.transforms.write.neo4j import Neo4jTarget


class Rows(list[dict[str, Any]]):
    """A query's rows. `columns` names their keys, also when there is no row."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns = list(columns)


def query(
    folder: str | os.PathLike[str] | None,
    cypher: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    neo4j: "Neo4jTarget | None" = None,  # noqa: UP037 (for inspect.signature)
) -> Rows:
    """Run a query that only reads: on the folder, or on the server `neo4j`, for which the folder is optional.

    Values are plain. A node is a dict of its properties, an edge is the same with its `type`, and a path is
    a list of nodes with the edges between them. A mistake in the query raises `KgError`.
    """
    from kg_pipeline.folder import open_graph
    from kg_pipeline.query import embedded, server

    statement = Statement(cypher)
    values = statement.bind(parameters or {})
    graph = None if folder is None else open_graph(folder)
    if neo4j is not None:
        return Rows(*server.run(neo4j, graph, statement, values))
    if graph is None:
        raise KgError("A query needs a graph folder or a Neo4j server.")
    return Rows(*embedded.run(graph, statement, values))
