import dataclasses
import shutil

import pytest

import kg_pipeline as kg
from kg_pipeline.models.config import BUNDLED, ModelConfig
from kg_pipeline.settings import Options, Settings
from tests.building import CURIE, EINSTEIN, EXAMPLES, build_here, column, content, texts, write


@pytest.fixture
def other_model(tmp_path):
    model = shutil.copytree(BUNDLED, tmp_path / "project/model")
    config = ModelConfig.load(model)
    dataclasses.replace(config, window=config.window - 8).save(model)
    return model


def test_every_setting_is_a_keyword_argument():
    assert {field.name for field in dataclasses.fields(Settings)} == {
        "inputs",
        "output",
        *Options.__annotations__,
    }


def test_a_new_threshold_needs_no_inference_and_equals_a_fresh_build(tmp_path):
    article = EXAMPLES / "marie-curie.md"
    strict = build_here(article, tmp_path / "graph", threshold=0.9)
    loose = build_here([], tmp_path / "graph", threshold=0.2)
    build_here(article, tmp_path / "fresh", threshold=0.2)
    assert loose["changes"]["extracted"] == 0
    assert loose["counts"]["triples"] > strict["counts"]["triples"]
    assert content(tmp_path / "graph") == content(tmp_path / "fresh")


def test_a_new_alias_file_needs_no_inference(tmp_path):
    file = write(tmp_path / "a.txt", CURIE)
    build_here(file, tmp_path / "graph")
    aliases = write(tmp_path / "aliases.csv", "alias,name\nMarie Curie,Maria Sklodowska\n")
    assert build_here(file, tmp_path / "graph", aliases=aliases)["changes"]["extracted"] == 0
    assert "Maria Sklodowska" in column(tmp_path / "graph", "entities", "name")


def test_a_build_says_which_alias_rows_match_nothing(tmp_path, caplog):
    rows = "name,alias,id\nMadame Curie,Marie Curie,7\nMrs Curie,,7\nWarsaw,,\nVarsovia,Warsow,\n"
    with caplog.at_level("INFO", "kg_pipeline"):
        kg.build(
            write(tmp_path / "a.txt", CURIE),
            tmp_path / "graph",
            aliases=write(tmp_path / "a.csv", rows),
            workers=1,
        )
    assert '1 of 4 rows match nothing in the documents, the first on line 5 ("Varsovia")' in caplog.text


def test_a_new_model_extracts_everything_again_even_without_the_inputs(tmp_path, other_model):
    file = write(tmp_path / "a.txt", CURIE)
    build_here(file, tmp_path / "graph")
    file.unlink()
    manifest = build_here(write(tmp_path / "b.txt", EINSTEIN), tmp_path / "graph", model=other_model)
    assert manifest["changes"]["extracted"] == 2


def test_an_update_keeps_the_graphs_settings_until_they_are_reset(tmp_path, other_model):
    file = write(tmp_path / "a.txt", CURIE)
    first = build_here(file, tmp_path / "project/graph", model=other_model, threshold=0.77)
    graph = (tmp_path / "project").rename(tmp_path / "moved") / "graph"
    second = build_here(file, graph)
    assert (second["model"]["fingerprint"], second["settings"]["threshold"]) == (
        first["model"]["fingerprint"],
        0.77,
    )

    shutil.rmtree(tmp_path / "moved/model")
    with pytest.raises(kg.KgError, match="Give --model again"):
        kg.build(file, graph)
    third = build_here(file, graph, reset_settings=True)
    assert third["model"]["name"] == "bundled"
    assert third["settings"]["threshold"] == ModelConfig.load(BUNDLED).threshold


def test_a_chosen_column_is_kept_for_the_same_inputs_only(tmp_path):
    file = write(tmp_path / "a.csv", f'text,story\nteaser,"{CURIE}"\n')
    build_here(file, tmp_path / "graph", text_field="story")
    build_here(file, tmp_path / "graph")
    build_here(write(tmp_path / "b.jsonl", [EINSTEIN]), tmp_path / "graph")
    assert texts(tmp_path / "graph") == {CURIE, EINSTEIN}
