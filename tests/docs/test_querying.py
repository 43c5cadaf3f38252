"""The cookbook and the table of differences in docs/querying.md, on both engines."""

import re
from pathlib import Path

import pytest

from kg_pipeline.models.errors import KgError
from kg_pipeline.query import query
from kg_pipeline.transforms.write.neo4j import Neo4jTarget, steps
from tests.graphs import Entity, Fact, make_graph
from tests.stepping import run_steps

PAGE = (Path(__file__).parents[2] / "docs" / "querying.md").read_text(encoding="utf-8")
COOKBOOK = dict(re.findall(r"^### (.*?)\n.*?```cypher\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))

TURING, BABBAGE = Entity("Alan Turing", "Person", ("Turing",)), Entity("Charles Babbage", "Person")
LONDON, ENGLAND = Entity("London", "Location"), Entity("England", "Location")
CAMBRIDGE = Entity("Cambridge", "Organization")
FACTS = [
    Fact(TURING, "place_of_birth", LONDON, 0.9, "Alan Turing", "Alan Turing was born in London."),
    Fact(TURING, "place_of_birth", LONDON, 0.7, "London", "London is the birthplace of Alan Turing."),
    Fact(TURING, "date_of_birth", Entity("1912", "Date", value="1912"), 0.9, "Alan Turing"),
    Fact(TURING, "educated_at", CAMBRIDGE, 0.6, "Alan Turing"),
    Fact(BABBAGE, "educated_at", CAMBRIDGE, 0.8),
    Fact(BABBAGE, "place_of_birth", ENGLAND, 0.8),
    Fact(
        Entity("Ada Lovelace", "Person"),
        "date_of_birth",
        Entity("10 December 1815", "Date", value="1815-12-10"),
    ),
    Fact(LONDON, "located_in", ENGLAND),
]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return make_graph(tmp_path_factory.mktemp("graph"), FACTS, n_parts=2)


@pytest.fixture
def engines(graph, neo4j, tmp_path):
    target = Neo4jTarget(neo4j.uri)
    run_steps(steps(graph, target), tmp_path)
    return lambda cypher: query(graph.path, cypher), lambda cypher: query(graph.path, cypher, neo4j=target)


def test_cookbook_is_read_whole():
    assert len(COOKBOOK) == PAGE.count("```cypher") >= 10


@pytest.mark.parametrize("cypher", COOKBOOK.values(), ids=COOKBOOK)
def test_recipe_gives_the_same_rows_on_both_engines(engines, cypher):
    embedded, server = (engine(cypher) for engine in engines)
    assert embedded == server
    assert embedded
    assert None not in embedded[0].values()


def test_each_sentence_is_paired_with_its_source(graph):
    assert query(graph.path, COOKBOOK["Which sentences say so?"]) == [
        {"name": "London", "sentence": fact.text, "source": f"{fact.document}.txt"} for fact in FACTS[:2]
    ]


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH p = ({name: 'Ada Lovelace'})-[r]->(b) RETURN p, r, b",
        "MATCH p = ({name: 'London'})<-[r*1..2]-({name: 'Alan Turing'}) RETURN p, r, nodes(p)",
        "MATCH ({name: 'London'})-[*2]-(e) RETURN e.name ORDER BY e.name",
        "MATCH ()-[r:LOCATED_IN]->() RETURN type(r), count(*), sum(r.n_documents)",
        "RETURN 'a, b' /* , */, [1, 2] AS `x y`",
        "RETURN date('2020-01-31') AS day;",
        "MATCH (a)-[:FOUNDED_BY]->(b) RETURN DISTINCT a.name, toLower(b.name)",
        "MATCH (e) RETURN e.name AS e ORDER BY e",
    ],
)
def test_values_and_column_names_are_the_same_on_both_engines(engines, cypher):
    embedded, server = (engine(cypher) for engine in engines)
    assert (embedded.columns, embedded) == (server.columns, server)


@pytest.mark.parametrize(
    ("embedded_cypher", "server_cypher"),
    [
        ("RETURN ['a', 'b'][1] AS x", "RETURN ['a', 'b'][0] AS x"),
        ("RETURN substring('abc', 1, 2) AS x", "RETURN substring('abc', 0, 2) AS x"),
        ("MATCH (a)--(b)--(c) WHERE a.id <> c.id RETURN count(*)", "MATCH (a)--(b)--(c) RETURN count(*)"),
        ("MATCH (p:Entity {type: 'Person'}) RETURN count(*)", "MATCH (p:Person) RETURN count(*)"),
        (
            "MATCH p = (a {name: 'London'})-[* SHORTEST 1..6]-(b {name: 'Cambridge'}) RETURN length(p)",
            "MATCH p = shortestPath((a {name: 'London'})-[*..6]-(b {name: 'Cambridge'})) RETURN length(p)",
        ),
        ("RETURN list_transform(['ab'], x -> size(x)) AS x", "RETURN [x IN ['ab'] | size(x)] AS x"),
        ("RETURN cast('1.5' AS DOUBLE) AS x", "RETURN toFloat('1.5') AS x"),
        (
            "MATCH (e) WITH e ORDER BY e.name LIMIT 99 RETURN e.name",
            "MATCH (e) WITH e ORDER BY e.name RETURN e.name",
        ),
    ],
)
def test_listed_difference_is_real_and_its_way_round_works(engines, embedded_cypher, server_cypher):
    def answer(engine, cypher):
        try:
            return [list(row.values()) for row in engine(cypher)]
        except KgError as error:
            return error

    embedded, server = engines
    assert (
        answer(embedded, embedded_cypher) == answer(server, server_cypher) != answer(embedded, server_cypher)
    )
