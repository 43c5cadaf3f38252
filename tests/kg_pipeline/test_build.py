"""`kg build`, as a user runs it."""

import gzip
import json
import os

import pytest
from click.testing import CliRunner

import kg_pipeline as kg
from kg_pipeline.cli import main
from tests.building import (
    CURIE,
    DICKENS,
    EINSTEIN,
    EXAMPLES,
    build_here,
    column,
    content,
    run_kg,
    texts,
    write,
)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    graph = tmp_path_factory.mktemp("with spaces") / "my graph"
    result = run_kg("build", EXAMPLES, "-o", graph, "--workers", 2)
    assert result.returncode == 0, result.stderr
    return graph, result


def test_the_summary_goes_to_standard_error_with_no_library_noise(examples):
    graph, result = examples
    counts = kg.read_manifest(graph)["counts"]
    lines = result.stderr.splitlines()
    assert result.stdout == ""
    assert [line.split()[0] for line in lines if not line.startswith("Extracting")] == [
        *("Built", "documents", "entities", "triples", "rejected", "Next:", "open", "kg")
    ]
    assert ["triples", f"{counts['triples']:,}"] in [line.split() for line in lines]


def test_the_folder_holds_the_graph_and_no_leftovers(examples):
    graph, _ = examples
    files = {str(path.relative_to(graph)) for path in graph.rglob("*") if path.is_file()}
    assert files - {".kg/lock", ".kg/owner.json"} == {"manifest.json", *kg.read_manifest(graph)["files"]}
    assert {"report.html", "rdf/part-00000.nt.gz"} <= files


def test_every_piece_of_evidence_points_at_mentions_of_its_triple(examples):
    tables = content(examples[0])
    triples = {row["id"]: row for row in tables["triples"]}
    mentions = {
        (row["entity_id"], row["document_id"], row["start"], row["end"]) for row in tables["mentions"]
    }
    documents = {row["id"]: row["text"] for row in tables["documents"]}
    assert len(tables["evidence"]) > 100
    for row in tables["evidence"]:
        for end in ("subject", "object"):
            span = row[f"{end}_start"], row[f"{end}_end"]
            assert (triples[row["triple_id"]][f"{end}_id"], row["document_id"], *span) in mentions
            assert documents[row["document_id"]][slice(*span)] in row["text"]


def test_one_process_and_two_give_the_same_graph(examples, tmp_path):
    build_here(EXAMPLES, tmp_path / "graph", workers=1)
    assert content(tmp_path / "graph") == content(examples[0])


def test_a_rebuild_with_nothing_new_never_imports_torch(tmp_path):
    file = write(tmp_path / "a.txt", CURIE)
    build_here(file, tmp_path / "graph")
    result = run_kg(
        "build", file, "-o", tmp_path / "graph", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    modules = [line.rpartition("|")[2].strip() for line in result.stderr.splitlines()]
    assert result.returncode == 0
    assert "torch" not in modules
    assert modules.count("pyarrow") > 1
    assert modules.count("apache_beam") == 1


def test_two_streams_with_the_same_ids_both_stay(tmp_path):
    for text in (CURIE, EINSTEIN):
        record = json.dumps({"id": 1, "text": text}) + "\n"
        result = run_kg("build", "-", "-o", tmp_path / "graph", "--quiet", "--workers", 1, input=record)
        assert (result.returncode, result.stderr) == (0, "")
    assert texts(tmp_path / "graph") == {CURIE, EINSTEIN}


def test_a_cut_off_input_is_named_and_the_rest_is_published(tmp_path):
    whole = write(tmp_path / "a.txt", CURIE)
    build_here(whole, tmp_path / "graph")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(write(tmp_path / "b", [CURIE] * 9).read_bytes())[:-6])
    result = run_kg("build", whole, tmp_path / "b.jsonl.gz", "-o", tmp_path / "graph")
    assert result.returncode == 3
    assert "b.jsonl.gz was not read to its end" in result.stderr
    assert "1 cut_off" in result.stderr


def test_inputs_without_documents_give_valid_empty_tables(tmp_path):
    manifest = build_here(write(tmp_path / "in/empty.txt", "").parent, tmp_path / "graph")
    assert manifest["rejected"] == {"empty": 1}
    assert [len(rows) for rows in content(tmp_path / "graph").values()] == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to read"),
        ("missing.txt", "missing.txt"),
        ("*.pdf", "*.pdf"),
        ("-", "Standard input is empty"),
        ("a.jsonl --text-field story", "story"),
        ("a.jsonl --model ./nowhere", "no model folder"),
        ("a.jsonl --threshold 0.01", "from 0.1 to 1"),
        ("a.jsonl --threshold nan", "from 0.1 to 1"),
        ("a.jsonl --aliases none.csv", "none.csv"),
        ("a.jsonl --device cuda:99", "--device cpu"),
        ("a.jsonl --database films", "--neo4j"),
        ("a.jsonl --output=", "name is empty"),
        ("a.jsonl -o a.jsonl", "is a file"),
        ("a.jsonl -o ftp://host/graph", "ftp:// URLs cannot be opened"),
        ("a.jsonl -- --prune", "before the --"),
        ("a.jsonl -- b.jsonl", "no Beam option"),
        ("a.jsonl -- --direct_running_mode=multi_processing", "opens ports"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_behind(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", [CURIE])
    result = CliRunner().invoke(main, ["build", "-o", "new/graph", *arguments.split()])
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert message in line
    assert os.listdir(tmp_path) == ["a.jsonl"]


def test_pruning_takes_a_fact_out_of_parquet_rdf_and_neo4j(tmp_path, neo4j):
    def rdf():
        return b"".join(gzip.decompress(path.read_bytes()) for path in (graph / "rdf").iterdir()).decode()

    def born_in_warsaw():
        edge = "({name: 'Marie Curie'})-[r:PLACE_OF_BIRTH]->({name: 'Warsaw'})"
        return [row["n"] for row in neo4j.rows(f"MATCH {edge} RETURN r.n_documents AS n")]

    graph, inputs = tmp_path / "graph", tmp_path / "in"
    write(inputs / "a.txt", CURIE)
    write(inputs / "b.txt", f"{CURIE} {EINSTEIN}")
    build_here(inputs, graph, neo4j=neo4j.uri)
    assert born_in_warsaw() == [2]
    assert "Einstein" in rdf()

    (inputs / "b.txt").unlink()
    result = run_kg("build", inputs, "-o", graph, "--prune", "--neo4j", neo4j.uri)
    assert result.returncode == 0, result.stderr
    assert born_in_warsaw() == [1]
    assert "Einstein" not in rdf() + repr(content(graph)) + repr(neo4j.rows("MATCH (n) RETURN properties(n)"))
    assert neo4j.password not in result.stderr + (graph / "manifest.json").read_text()

    write(inputs / "a.txt", DICKENS)
    counts = build_here(inputs, graph, neo4j=neo4j.uri)["counts"]
    assert born_in_warsaw() == []
    assert "Charles Dickens" in column(graph, "triples", "subject")
    assert neo4j.counts() == (counts["entities"], counts["triples"])
