import gzip
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from kg_pipeline.models.errors import KgError
from kg_pipeline.models.schema import Relation, Schema
from kg_pipeline.transforms.write.rdf import turtle
from kg_pipeline.transforms.write.rdf_names import check_base_iri, local_name, relation_iri
from tests.graphs import SCHEMA, Entity, Fact, make_graph
from tests.sparql import add_rdf, ask, load_rdf

ADA = Entity("Ada Lund", "Person", aliases=("Ada Lund", "Ms. Lund"), external_id="hr-17")
OSLO = Entity("Oslo", "Location")
AWKWARD = [
    'Jo "Ace" Lund',
    "Norvik Inc.",
    "Norvik Inc",
    "AC/DC",
    "C#",
    "C",
    "100%",
    "a\\b",
    "Zoë 🎸",
    "<a> .",
]
QUOTE = 'Line one\r\nsays "C:\\new"\tand\x00\x1b\u2028 '
AWKWARD_FACTS = [Fact(name, "born in", OSLO, text=f"{QUOTE}{name}, Oslo\\") for name in AWKWARD]


def store_of(tmp_path, facts, **options):
    return load_rdf(add_rdf(make_graph(tmp_path / "graph", facts, **options)))


def test_awkward_names_get_distinct_iris_and_exact_labels(tmp_path):
    rows = ask(
        store_of(tmp_path, AWKWARD_FACTS), "SELECT ?s ?name { ?s relation:born%20in ?o; rdfs:label ?name }"
    )
    assert sorted(name for _, name in rows) == sorted(AWKWARD)
    assert len({iri for iri, _ in rows}) == len(AWKWARD)


def test_evidence_keeps_newlines_and_backslashes(tmp_path):
    rows = ask(store_of(tmp_path, AWKWARD_FACTS), "SELECT ?text { ?evidence prov:value ?text }")
    assert sorted(text for (text,) in rows) == sorted(fact.text for fact in AWKWARD_FACTS)


def test_rdflib_reads_the_same_statements(tmp_path):
    graph = add_rdf(make_graph(tmp_path / "graph", AWKWARD_FACTS))
    data = gzip.decompress(Path(graph.path, "rdf", "part-00000.nt.gz").read_bytes())
    assert len(rdflib.Graph().parse(data=data, format="nt")) == len(load_rdf(graph)) == data.count(b"\n")


def test_entity_has_type_label_other_names_and_own_id(tmp_path):
    query = """SELECT ?type ?alias ?id {
        ?e rdfs:label "Ada Lund"; a ?type; skos:altLabel ?alias; dcterms:identifier ?id }"""
    assert ask(store_of(tmp_path, [], entities=[ADA]), query) == [("urn:kg:type/Person", "Ms. Lund", "hr-17")]


@pytest.mark.parametrize(
    ("entity", "value", "datatype"),
    [
        (Entity("4 July 1976", "Date", value="1976-07-04"), "1976-07-04", "date"),
        (Entity("July 1976", "Date", value="1976-07"), "1976-07", "gYearMonth"),
        (Entity("1976", "Date", value="1976"), "1976", "gYear"),
        (Entity("44 BC", "Date", value="-0043"), "-0043", "gYear"),
        (Entity("1,976", "Number", value="1976"), "1976", "integer"),
        (Entity("-2.5", "Number", value="-2.5"), "-2.5", "decimal"),
        (Entity('the "sixties"', "Date"), 'the "sixties"', "string"),
    ],
)
def test_dates_and_numbers_are_literals(tmp_path, entity, value, datatype):
    store = store_of(tmp_path, [(ADA, "place_of_birth", OSLO), (ADA, "date_of_birth", entity)])
    query = "SELECT ?o (DATATYPE(?o) AS ?type) { ?s wdt:P569 ?o. ?t rdf:object ?o; rdf:predicate wdt:P569 }"
    assert ask(store, query) == [(value, f"http://www.w3.org/2001/XMLSchema#{datatype}")]
    assert ask(store, "SELECT ?name { ?s wdt:P19/rdfs:label ?name }") == [("Oslo",)]


def test_triple_leads_to_its_confidence_quotes_and_sources(tmp_path):
    facts = [
        Fact(ADA, "place_of_birth", OSLO, 0.75, "first", "Ada Lund was born in Oslo."),
        Fact(ADA, "place_of_birth", OSLO, 0.5, "second", "Oslo gave us Ada Lund."),
    ]
    query = """SELECT ?overall ?n ?confidence ?text ?source ?start ?end {
        ?s wdt:P19 ?o.
        ?t a rdf:Statement; rdf:subject ?s; rdf:predicate wdt:P19; rdf:object ?o;
           its:taConfidence ?overall; term:documentCount ?n; prov:wasDerivedFrom ?e.
        ?e its:taConfidence ?confidence; prov:value ?text; prov:wasQuotedFrom/dcterms:source ?source;
           term:objectStart ?start; term:objectEnd ?end } ORDER BY ?source"""
    assert ask(store_of(tmp_path, facts, n_parts=3), query) == [
        ("0.75", "2", "0.75", "Ada Lund was born in Oslo.", "first.txt", "21", "25"),
        ("0.75", "2", "0.5", "Oslo gave us Ada Lund.", "second.txt", "0", "4"),
    ]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("/home/ada/notes/a", "a.txt"),
        ("C:\\Users\\ada\\a", "a.txt"),
        ("/home/ada/news.zip!//2024/a", "news.zip!//2024/a.txt"),
        ("/home/ada/new!/a", "a.txt"),
        ("s3://corpus/2024/a", "s3://corpus/2024/a.txt"),
    ],
)
def test_a_local_source_does_not_give_away_its_folder(tmp_path, source, shown):
    store = store_of(tmp_path, [Fact(ADA, "place_of_birth", OSLO, 0.75, source)])
    assert ask(store, "SELECT ?source { ?document dcterms:source ?source }") == [(shown,)]


def test_relations_without_an_iri_get_distinct_ones_in_the_namespace(tmp_path):
    names = [
        "born in",
        "born_in",
        "born%20in",
        "co-founder",
        "co founder",
        "a`b",
        "-x",
        "x.",
        "né à",
        "a/b#c",
    ]
    graph = make_graph(tmp_path / "graph", [("A", name, "B") for name in names])
    store = load_rdf(add_rdf(replace(graph, base_iri="https://example.org/kg#")))
    rows = ask(store, "SELECT ?p ?name { ?t rdf:predicate ?p. ?s ?p ?o. ?p rdfs:label ?name }")
    assert sorted(name for _, name in rows) == sorted(names)
    assert all(iri.startswith("https://example.org/kg#relation/") for iri, _ in rows)
    assert not any("urn:kg:" in str(quad) for quad in store)


def test_ontology_says_which_relations_are_symmetric_or_folded(tmp_path):
    store = store_of(tmp_path, [])
    assert ask(store, "SELECT ?name { ?p a owl:SymmetricProperty; rdfs:label ?name }") == [("spouse",)]
    query = "SELECT ?a ?b { ?p owl:inverseOf ?q; term:storedAs ?q; rdfs:label ?a. ?q rdfs:label ?b }"
    assert ask(store, query) == [("contains", "located_in")]


def test_ontology_tells_relations_to_literals_from_relations_to_entities(tmp_path):
    relations = (
        Relation("born", description="When.", signatures=(("Person", "Date"),)),
        Relation("lives", description="Where.", signatures=(("Person", "Location"),)),
    )
    store = store_of(tmp_path, [], schema=Schema(SCHEMA.entity_types, relations))
    query = """SELECT ?comment ?kind ?range {
        ?p schema:domainIncludes type:Person; schema:rangeIncludes/rdfs:label ?range;
           rdfs:comment ?comment; a ?c
        BIND (STRAFTER(STR(?c), "#") AS ?kind) } ORDER BY ?comment"""
    assert ask(store, query) == [
        ("When.", "DatatypeProperty", "Date"),
        ("Where.", "ObjectProperty", "Location"),
    ]


def test_statements_do_not_depend_on_the_number_of_parts(tmp_path):
    def lines(n_parts):
        graph = add_rdf(make_graph(tmp_path / str(n_parts) / "graph", AWKWARD_FACTS, n_parts=n_parts))
        shards = list(Path(graph.path, "rdf").iterdir())
        assert len(shards) == n_parts
        return sorted(b"".join(gzip.decompress(shard.read_bytes()) for shard in shards).splitlines())

    assert lines(1) == lines(16)


@pytest.mark.parametrize("base_iri", ["urn:kg:", "https://example.org/kg#"])
def test_turtle_holds_the_same_statements_as_the_shards(tmp_path, base_iri):
    odd_type = Entity("Vitamin C", "-food/drink.", aliases=('"C"', "E300"))
    date = Entity("1976", "Date", value="1976")
    facts = [*AWKWARD_FACTS, (ADA, "date_of_birth", date, 1.0), (ADA, "eats.", odd_type, 1e-7)]
    graph = add_rdf(replace(make_graph(tmp_path / "graph", facts, n_parts=2), base_iri=base_iri))
    text = b"".join(turtle(graph, "A comment"))
    exported = ox.Store()
    exported.load(text, ox.RdfFormat.TURTLE)
    assert set(exported) == set(load_rdf(graph))
    assert len(rdflib.Graph().parse(data=text, format="turtle")) == len(exported)


@pytest.mark.parametrize(
    ("given_iri", "namespace"),
    [
        ("https://example.org/kg/", "https://example.org/kg/"),
        ("https://example.org", "https://example.org/"),
        ("http://localhost:3030/kg#", "http://localhost:3030/kg#"),
        ("urn:acme", "urn:acme:"),
    ],
)
def test_base_iri_is_closed_with_a_separator(given_iri, namespace):
    assert check_base_iri(given_iri) == namespace


@pytest.mark.parametrize(
    "text",
    ["", "example.org/kg", "https://a.org/my graph/", "https://", "https://a.org/>", "x:%zz", "C:\\kg"],
)
def test_invalid_base_iri_is_refused(text):
    with pytest.raises(KgError, match="not an absolute IRI"):
        check_base_iri(text)


@given(st.sampled_from(["urn:", "http://", "http://a/"]), st.text("a1/:#?@%[ é.", max_size=8), st.text())
def test_every_accepted_base_makes_valid_iris(start, rest, name):
    try:
        base_iri = check_base_iri(start + rest)
    except KgError:
        base_iri = "urn:kg:"
    assert ox.NamedNode(relation_iri(name, start + rest, base_iri))
    assert ox.NamedNode(relation_iri(name, None, base_iri)).value.endswith(local_name(name))
