import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
import transformers

from kg_pipeline.models.config import CARD, WEIGHTS, ModelConfig
from kg_pipeline.models.data.formats import parse
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.extractor import Extractor
from kg_pipeline.models.training import loop
from kg_pipeline.models.training.labels import derive_schema
from kg_pipeline.models.training.recipe import load_recipe
from kg_pipeline.models.training.start import start
from kg_pipeline.models.training.train import CHECKPOINT, train
from kg_pipeline.models.weights import load_weights
from kg_pipeline.progress import Progress
from tests.models.tiny import BERT, SIZES, SPLITTER, record, write_corpus

PEOPLE, PLACES = ["Ann", "Carl", "Maria", "Omar", "Li"], ["Oslo", "Rome", "Cairo", "Lima"]


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "train.jsonl", PEOPLE, PLACES)


def save_encoder(folder, model_type):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**BERT | {"model_type": model_type, "embedding_size": 16})
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=SPLITTER.tokenizer).save_pretrained(folder)
    return str(folder)


def small_recipe(tmp_path, model_type="bert", **settings):
    defaults = {
        "batch_pieces": 100,
        "encoder_rate": 3e-3,
        "head_rate": 3e-3,
        "network": SIZES,
        "patience": 99,
    }
    return load_recipe(encoder=save_encoder(tmp_path / "encoder", model_type), **defaults | settings)


def extracted(folder, text):
    [found] = Extractor.load(folder, "cpu").extract([text])
    return {
        (found.entities[t.subject].name, t.predicate, found.entities[t.object].name) for t in found.triples
    }


@pytest.mark.parametrize(("arch", "model_type"), [("emrel", "bert"), ("emrel", "electra"), ("smhsa", "bert")])
def test_a_model_learns_a_small_schema(arch, model_type, corpus, tmp_path):
    recipe = small_recipe(tmp_path, model_type, arch=arch, epochs=16)
    counts = train([corpus], tmp_path / "model", recipe, progress=Progress)
    assert counts.f1 > 0.9
    text = "Ann lives in Rome and visited Lima."
    assert extracted(tmp_path / "model", text) == {("Ann", "lives in", "Rome"), ("Ann", "visited", "Lima")}
    assert "12 examples held out" in (tmp_path / "model" / CARD).read_text()
    assert not (tmp_path / "model" / CHECKPOINT).exists()


def test_an_interrupted_run_resumes_to_the_very_same_weights(corpus, tmp_path, monkeypatch):
    recipe = small_recipe(tmp_path, epochs=2)
    train([corpus], tmp_path / "whole", recipe, progress=Progress)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    steps = iter(range(20))

    @contextmanager
    def interrupting(*_):
        yield SimpleNamespace(advance=lambda _: 1 / (19 - next(steps)))

    with pytest.raises(ZeroDivisionError):
        train([corpus], tmp_path / "resumed", recipe, progress=interrupting)
    with pytest.raises(KgError, match="other data or settings"):
        train([corpus], tmp_path / "resumed", small_recipe(tmp_path, epochs=2, seed=1), progress=Progress)
    assert torch.load(tmp_path / "resumed" / CHECKPOINT)["state"]["step"] == 19
    train([corpus], tmp_path / "resumed", recipe, progress=Progress)
    assert (tmp_path / "resumed" / WEIGHTS).read_bytes() == (tmp_path / "whole" / WEIGHTS).read_bytes()


def test_going_on_from_a_model_keeps_its_labels_and_their_weights(corpus, tmp_path):
    train([corpus], tmp_path / "model", small_recipe(tmp_path, epochs=1), progress=Progress)
    examples = [parse(record("Ann admires Bo.", ("Ann", "admires", "Bo")))]
    network, config, _ = start(examples, load_recipe(), tmp_path / "model")
    assert [relation.name for relation in config.schema.relations] == ["lives in", "visited", "admires"]
    assert torch.equal(network.scorer.relations[:2], load_weights(tmp_path / "model")["scorer.relations"])


def test_a_share_of_the_starting_weights_is_blended_back(corpus, tmp_path):
    train([corpus], tmp_path / "0", small_recipe(tmp_path, epochs=1), progress=Progress)
    for name, share in (("1", 0), ("2", 0.25)):
        recipe = load_recipe(epochs=1, start_share=share)
        train([corpus], tmp_path / name, recipe, base=tmp_path / "0", progress=Progress)
    first, last, blend = (load_weights(tmp_path / name)["scorer.relations"] for name in "012")
    assert not torch.equal(first, last)
    torch.testing.assert_close(blend, 0.25 * first + 0.75 * last)


def test_frozen_layers_keep_their_pretrained_weights(corpus, tmp_path):
    recipe = small_recipe(tmp_path, epochs=1, frozen_layers=1)
    before = start([parse(record("Ann met Bo.", ("Ann", "met", "Bo")))], recipe, None).network.state_dict()
    train([corpus], tmp_path / "model", recipe, progress=Progress)
    after = load_weights(tmp_path / "model")
    names = [f"encoder.body.layers.{i}.merge.weight" for i in (0, 1)]
    assert [torch.equal(before[name].half(), after[name].half()) for name in names] == [True, False]


def test_word_vectors_come_from_a_glove_file(corpus, tmp_path):
    (tmp_path / "glove.txt").write_text("oslo 0.5 -1 2\n. . . 1 1 1\nlives 0.25 0 1e-2\n")
    recipe = load_recipe(arch="smhsa", vectors=str(tmp_path / "glove.txt"), epochs=1, network=SIZES)
    train([corpus], tmp_path / "model", recipe, progress=Progress)
    extractor = Extractor.load(tmp_path / "model", "cpu")
    [words] = extractor.splitter.split(["Oslo"])
    assert extractor.network.encoder.vectors[words.pieces].tolist() == [[0.5, -1, 2]]


def test_the_schema_comes_from_the_data_and_the_recipe():
    entities = [
        {"name": "Ann", "type": "PER"},
        {"name": "Bo", "type": "PER"},
        {"name": "Oslo", "type": "City"},
    ]
    triples = [("Ann", "wed", "Bo"), ("Bo", "wed", "Ann"), ("Ann", "home", "Oslo"), ("Oslo", "P1", "Bo")]
    examples = [parse(record("Ann wed Bo in Oslo", *triples) | {"entities": entities})] * 5
    schema = derive_schema(
        examples, load_recipe(relations={"P1": {"name": "houses", "inverse_of": "home"}}), None
    )
    assert {t.name: t.kind for t in schema.entity_types} == {"PER": "person", "City": "place"}
    assert [(r.name, r.symmetric, r.signatures) for r in schema.stored_relations] == [
        ("home", False, (("PER", "City"),)),
        ("wed", True, (("PER", "PER"),)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", 'unknown setting "epoch"'),
        ('epochs = "3"', "has to be of type int"),
        ('[network]\nscorer = "x"', "Choose from emrel, smhsa"),
        ("epochs = ", "not a readable TOML"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(text, message, tmp_path):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(KgError, match=message):
        load_recipe(tmp_path / "recipe.toml")


def test_training_overwrites_nothing_that_it_did_not_write(corpus, tmp_path):
    (tmp_path / CARD).write_text("my notes")
    with pytest.raises(KgError, match="did not write"):
        train([corpus], tmp_path, load_recipe(), progress=Progress)
    assert (tmp_path / CARD).read_text() == "my notes"


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(KgError, match="Upgrade"):
        ModelConfig.load(tmp_path)
