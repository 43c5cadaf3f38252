"""Small networks with random weights, and a small data set that they can learn."""

import itertools
import json

import torch
from tokenizers import Tokenizer

from kg_pipeline.models.config import BUNDLED, TOKENIZER, Architecture, ModelConfig
from kg_pipeline.models.data.formats import parse
from kg_pipeline.models.network import Network
from kg_pipeline.models.schema import EntityType, Relation, Schema
from kg_pipeline.models.text.words import Splitter
from kg_pipeline.models.training.lessons import collate, make_lessons

CPU = torch.device("cpu")
SPLITTER = Splitter(Tokenizer.from_file(str(BUNDLED / TOKENIZER)))
SCHEMA = Schema((EntityType("Entity"),), (Relation("lives in"), Relation("visited"), Relation("knows")))
BERT = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "vocab_size": 30522,
    "max_position_embeddings": 512,
    "layer_norm_eps": 1e-12,
}
SIZES = {"mention_width": 32, "relation_width": 32, "pair_width": 32, "lstm_width": 48, "head_width": 8}


def record(text, *triples):
    return {"text": text, "triples": [{"subject": s, "predicate": p, "object": o} for s, p, o in triples]}


def tiny_network(**settings):
    torch.manual_seed(0)
    config = ModelConfig(schema=SCHEMA, architecture=Architecture(**SIZES | settings), encoder=BERT)
    network = Network(config)
    for name, parameter in network.named_parameters():
        if name.endswith(("vectors", "positions", "classes.bias")):
            torch.nn.init.normal_(parameter)
    return network.eval(), config


def batch_of(records, config, device=CPU):
    taught = {relation.key for relation in SCHEMA.relations}
    return collate(make_lessons([parse(r) for r in records], config, SPLITTER, taught), SPLITTER, device)


def write_corpus(path, people, places):
    """Everyone lives in one place and visits another."""
    records = [
        record(wording.format(a, b, c), (a, "lives in", b), (a, "visited", c))
        for a, (b, c) in itertools.product(people, itertools.permutations(places, 2))
        for wording in ("{0} lives in {1} and visited {2}.", "After visiting {2}, {0} went home to {1}.")
    ]
    path.write_text("".join(json.dumps(r) + "\n" for r in records))
    return path
