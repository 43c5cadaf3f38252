"""The graph as RDF: N-Triples shards in every build, and one Turtle file on request."""

import re
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.transforms import storage
from kg_pipeline.transforms.exchange import Bucket
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.write import rendering
from kg_pipeline.transforms.write.rdf_names import relation_iri
from kg_pipeline.transforms.write.rdf_syntax import NTriples, Turtle, local_names, string
from kg_pipeline.transforms.write.rendering import Pieces, concatenate, map_distinct

_DATATYPES = {
    "date": {
        "xsd:date": r"-?\d{4,}-\d\d-\d\d",
        "xsd:gYearMonth": r"-?\d{4,}-\d\d",
        "xsd:gYear": r"-?\d{4,}",
    },
    "number": {"xsd:integer": r"-?\d+", "xsd:decimal": r"-?\d*\.\d+"},
}
"""For each kind of entity that is a literal, the datatype that each form of its value takes."""

_LOCAL_PATH = r"^(?:[A-Za-z]:)?[/\\](?:.*?[/\\])??([^/\\]*(?:!//.*)?)$"
"""RDF is made to be published, so it leaves out where on the user's disk a file or an archive lies."""

_OFFSETS = {
    "subject_start": "term:subjectStart",
    "subject_end": "term:subjectEnd",
    "object_start": "term:objectStart",
    "object_end": "term:objectEnd",
}


def write_rdf(bucket: Bucket, graph: Graph) -> None:
    """Stage this bucket's shard of `rdf/`, from its parts of the tables. The first holds the ontology."""

    def is_ours(path: str) -> bool:
        return int(re.findall(r"\d+", path)[-1]) % bucket.count == bucket.index

    with storage.open_write(bucket.output_path("rdf", ".nt.gz")) as file, rendering.gzipped(file) as stream:
        if bucket.index == 0:
            lines = _ontology(graph, "nt").encode().splitlines(keepends=True)
            stream.writelines(sorted(lines))
        stream.writelines(_Statements(graph, NTriples(graph.base_iri)).render(is_ours))


def turtle(graph: Graph, comment: str) -> Iterator[bytes | memoryview]:
    """Stream one Turtle file that holds the same statements as `rdf/`."""
    syntax = Turtle(graph.base_iri)
    ontology = _ontology(graph, "turtle")
    prefixes = (f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in syntax.namespaces.items())
    undeclared = "".join(line for line in prefixes if line not in ontology)
    yield f"# {comment}\n{undeclared}{ontology}".encode()
    yield from _Statements(graph, syntax).render(lambda path: True)


def _ontology(graph: Graph, syntax: str) -> str:
    from kg_pipeline.transforms.write.ontology import make_ontology

    return make_ontology(graph.schema, graph.base_iri).serialize(format=syntax)


class _Statements:
    """What the rows of each table say in RDF."""

    def __init__(self, graph: Graph, syntax: NTriples) -> None:
        self._graph = graph
        self._syntax = syntax
        self._public_iris = {relation.name: relation.iri for relation in graph.schema.relations}
        self._literal_types = {
            kind: pa.array([t.name for t in graph.schema.entity_types if t.kind == kind], pa.string())
            for kind in _DATATYPES
        }

    def render(self, is_wanted: Callable[[str], bool]) -> Iterator[memoryview]:
        for table, columns, describe in (
            ("entities", None, self._entities),
            ("triples", None, self._triples),
            ("evidence", None, self._evidence),
            ("documents", ["id", "source", "record_id", "title"], self._documents),
        ):
            for path in filter(is_wanted, self._graph.files(table)):
                for batch in rendering.read_batches(path, columns):
                    yield from map(rendering.render, describe(batch))

    def _entities(self, rows: pa.RecordBatch) -> Iterator[Pieces]:
        syntax, ids = self._syntax, local_names(rows["id"])
        yield self._describe(
            syntax.node("entity", ids),
            {
                "rdf:type": syntax.node("type", local_names(rows["type"])),
                "rdfs:label": string(rows["name"]),
                "term:documentCount": syntax.number(rows["n_documents"]),
                "rdf:value": [self._typed(rows["type"], rows["value"])],
                "dcterms:identifier": string(rows["external_id"]),
            },
        )
        owners, aliases = pc.list_parent_indices(rows["aliases"]), pc.list_flatten(rows["aliases"])
        # SKOS allows no alternative label that is also the main one.
        differs = pc.not_equal(aliases, rows["name"].take(owners))
        subjects = syntax.node("entity", ids.take(owners.filter(differs)))
        yield self._describe(subjects, {"skos:altLabel": string(aliases.filter(differs))})

    def _triples(self, rows: pa.RecordBatch) -> Iterator[Pieces]:
        syntax = self._syntax
        subjects = syntax.node("entity", local_names(rows["subject_id"]))
        predicates = map_distinct(rows["predicate"], self._predicate)
        objects = self._objects(rows)
        reified = self._describe(
            syntax.node("triple", local_names(rows["id"])),
            {
                "rdf:type": [syntax.term("rdf:Statement")],
                "rdf:subject": subjects,
                "rdf:predicate": [predicates],
                "rdf:object": [objects],
                "its:taConfidence": syntax.number(rows["confidence"]),
                "term:documentCount": syntax.number(rows["n_documents"]),
            },
        )
        yield syntax.describe(subjects, [(predicates, [objects])]) + reified

    def _evidence(self, rows: pa.RecordBatch) -> Iterator[Pieces]:
        syntax = self._syntax
        triples, documents = local_names(rows["triple_id"]), local_names(rows["document_id"])
        evidence = syntax.node("evidence", concatenate([triples, "-", documents]))
        link = self._describe(syntax.node("triple", triples), {"prov:wasDerivedFrom": evidence})
        yield link + self._describe(
            evidence,
            {
                "prov:value": string(rows["text"]),
                "prov:wasQuotedFrom": syntax.node("document", documents),
                "its:taConfidence": syntax.number(rows["confidence"]),
                **{term: syntax.number(rows[column]) for column, term in _OFFSETS.items()},
            },
        )

    def _documents(self, rows: pa.RecordBatch) -> Iterator[Pieces]:
        def unless_empty(column: str) -> Pieces:
            return string(pc.if_else(pc.equal(rows[column], ""), None, rows[column]))

        yield self._describe(
            self._syntax.node("document", local_names(rows["id"])),
            {
                "rdf:type": [self._syntax.term("prov:Entity")],
                "dcterms:title": unless_empty("title"),
                "dcterms:source": string(pc.replace_substring_regex(rows["source"], _LOCAL_PATH, r"\1")),
                "dcterms:identifier": unless_empty("record_id"),
            },
        )

    def _describe(self, subject: Pieces, values: dict[str, Pieces]) -> Pieces:
        return self._syntax.describe(subject, [(self._syntax.term(key), values[key]) for key in values])

    def _predicate(self, name: str) -> str:
        return self._syntax.iri(relation_iri(name, self._public_iris.get(name), self._graph.base_iri))

    def _objects(self, rows: pa.RecordBatch) -> pa.Array:
        """An entity's IRI, or a literal for a date or number: typed, or as written if it has no value."""
        nodes = concatenate(self._syntax.node("entity", local_names(rows["object_id"])))
        is_literal = pc.is_in(rows["object_type"], pa.concat_arrays(list(self._literal_types.values())))
        literals = rows.select(["object", "object_type", "object_value"]).filter(is_literal)
        typed = self._typed(literals["object_type"], literals["object_value"])
        written = concatenate(string(literals["object"]))
        return pc.replace_with_mask(nodes, is_literal, pc.coalesce(typed, written))

    def _typed(self, types: pa.Array, values: pa.Array) -> pa.Array:
        """Each value as a typed literal, or null. Only the entity's type tells a year from a number."""
        datatypes = pa.nulls(len(values), pa.string())
        for kind, forms in _DATATYPES.items():
            is_kind = pc.is_in(types, self._literal_types[kind])
            for datatype, form in forms.items():
                fits = pc.and_(is_kind, pc.match_substring_regex(values, f"^{form}$")).fill_null(False)
                datatypes = pc.if_else(fits, self._syntax.term(datatype), datatypes)
        return concatenate(['"', values, '"^^', datatypes])
