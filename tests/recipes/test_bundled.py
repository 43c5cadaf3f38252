"""The steps that make the bundled model's data."""

import random
from pathlib import Path

import pytest

from kg_pipeline.models.data.examples import Example, Label, entity_at
from kg_pipeline.models.training.recipe import load_recipe
from recipes.bundled import written
from recipes.bundled.distil import complete
from recipes.bundled.edits import edited, joined
from recipes.bundled.variants import recombined

ROOT = Path(__file__).parents[2]
TEXT = "Ana Roe runs Norvik. Roe is young."
ROE = Example(
    TEXT,
    [entity_at(TEXT, "PER", [(0, 7), (21, 24)]), entity_at(TEXT, "ORG", [(13, 19)])],
    [Label(0, "P108", 1)],
    coverage={"*": 0.62},
)


def names(example):
    return [[example.text[start:end] for start, end in entity.spans] for entity in example.entities]


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/**/*.toml")), ids=lambda path: path.stem)
def test_every_recipe_loads_and_changes_something(path):
    assert load_recipe(path) != load_recipe()


def test_edits_keep_mentions_in_place():
    changed = edited(ROE, {(0, 7): "Beatrix Lund", (8, 12): "directs", (21, 24): "Lund"})
    assert changed.text == "Beatrix Lund directs Norvik. Lund is young."
    assert names(changed) == [["Beatrix Lund", "Lund"], ["Norvik"]]


def test_joined_texts_share_the_entities_that_share_a_name():
    text = "Oslo is Norvik's seat."
    seat = Example(
        text, [entity_at(text, "LOC", [(0, 4)]), entity_at(text, "ORG", [(8, 14)])], [Label(1, "P159", 0)]
    )
    both = joined(ROE, " ", seat)
    assert names(both) == [["Ana Roe", "Roe"], ["Norvik", "Norvik"], ["Oslo"]]
    assert both.labels == [Label(0, "P108", 1), Label(1, "P159", 2)]


def test_guesses_add_up_to_the_labels_that_coverage_says_are_missing():
    guesses = [[Label(1, "P108", 0, 0.2)]] * 10
    for example in complete([ROE] * 10, guesses):
        assert [label.confidence for label in example.labels] == pytest.approx([1, 0.5], abs=0.02)


def test_a_written_document_gives_its_mentions_and_facts(tmp_path):
    (tmp_path / "a.txt").write_text(
        "[Ana Roe|p1] runs [Norvik|o1].\n\n[Roe|p1] left in [2019|t].\n= p1 employer o1; o1 owned_by? p1\n\n"
        "It rained.\n=\n"
    )
    first, second = written.documents(tmp_path / "a.txt")
    assert (first.text, second.text) == ("Ana Roe runs Norvik.\n\nRoe left in 2019.", "It rained.")
    assert names(first) == [["Ana Roe", "Roe"], ["Norvik"], ["2019"]]
    assert first.labels == [Label(0, "P108", 1), Label(1, "P127", 0, None)]


def test_variants_of_the_written_documents_name_only_what_the_originals_name():
    examples = [example for path in written.FILES for example in written.documents(path)]
    known = {name for example in examples for spans in names(example) for name in spans}
    known |= {name.split()[-1] for name in known}
    variants = list(recombined(examples, random.Random(0)))
    assert {name for example in variants for spans in names(example) for name in spans} <= known
    assert sum(a.text != b.text for a, b in zip(examples, variants, strict=True)) > 0.9 * len(examples)
