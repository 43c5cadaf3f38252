import inspect
import re
import subprocess
import sys

import pytest

import kg_pipeline as kg
from kg_pipeline.transforms.spool import spool_documents
from tests.building import CURIE, DICKENS, EINSTEIN, EXAMPLES, build_here, texts, write
from tests.graphs import make_graph


def test_the_examples_in_the_docs_run_as_one_unguarded_script(tmp_path):
    page = (EXAMPLES.parent / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "script.py").write_text("\n".join(blocks))
    (tmp_path / "examples").symlink_to(EXAMPLES)
    result = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "facts.tsv").exists()


def test_every_public_name_resolves_and_is_documented():
    assert [name for name in kg.__all__ if not getattr(kg, name).__doc__] == []


def test_every_public_signature_can_be_inspected():
    """It cannot if an unquoted annotation names something that only the type checker imports."""
    for name in set(kg.__all__) - {"KgError"}:
        inspect.signature(getattr(kg, name))


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, kg_pipeline; print({'torch', 'apache_beam', 'pyarrow'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_documents_of_a_pcollection_are_replaced_by_id_and_otherwise_added(tmp_path):
    for documents in ([{"id": 1, "text": CURIE}, EINSTEIN], [{"id": 1, "text": DICKENS}, "It rained."]):
        build_here([], tmp_path / "graph", documents=documents)
    assert texts(tmp_path / "graph") == {EINSTEIN, DICKENS, "It rained."}


def test_a_document_without_text_is_named(tmp_path):
    with pytest.raises(kg.KgError, match="body"):
        spool_documents([{"body": CURIE}], str(tmp_path))


def test_an_input_below_the_home_folder_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "notes/a.txt", CURIE)
    build_here("~/notes/*.txt", "~/graph")
    assert texts(tmp_path / "graph") == {CURIE}


def test_an_unknown_table_or_column_is_answered_with_the_known_ones(tmp_path):
    graph = make_graph(tmp_path / "graph", [("Ana Roe", "spouse", "Ben Roe")])
    for read in (graph.table, graph.batches):
        with pytest.raises(kg.KgError, match=r'no table "edges".*triples'):
            read("edges")
        with pytest.raises(kg.KgError, match=r'no column "relation".*predicate'):
            read("triples", ["relation"])


def test_a_text_that_cannot_be_read_does_not_stop_a_pipeline():
    import apache_beam as beam
    from apache_beam.testing.util import assert_that, equal_to

    spanish = "El gato no quiere salir de la casa porque hace mucho frío en la calle esta mañana."
    with beam.Pipeline("FnApiRunner") as pipeline:
        facts = pipeline | beam.Create([("es", spanish), ("en", CURIE)]) | kg.ExtractFacts()
        assert_that(facts | beam.Keys() | beam.Distinct(), equal_to(["en"]))
