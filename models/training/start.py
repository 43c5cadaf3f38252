"""The network that training starts from: pretrained where it can be, and fresh for the rest."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from kg_pipeline.models.batch import END, START
from kg_pipeline.models.config import TOKENIZER, Architecture, ModelConfig, locate
from kg_pipeline.models.data.examples import Example
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.layers.transformer import TransformerEncoder
from kg_pipeline.models.network import Network
from kg_pipeline.models.text.given import place
from kg_pipeline.models.text.words import Splitter
from kg_pipeline.models.training.labels import derive_schema
from kg_pipeline.models.training.recipe import Recipe
from kg_pipeline.models.weights import load_weights

_PER_LABEL = (
    "types",
    "tagger.classes",
    "tagger.emit",
    "tagger.crf",
    "scorer.relations",
    "scorer.bias",
    "scorer.forms",
)
_MAX_VECTORS = 200_000
"""How many rows of a GloVe file are kept, besides the words of the training data."""
_MAX_MENTION_WORDS = 40


class Start(NamedTuple):
    network: Network
    config: ModelConfig
    splitter: Splitter


class _Source(NamedTuple):
    tokenizer: Tokenizer
    encoder: dict[str, Any]
    vectors: Tensor
    weights: dict[str, Tensor] | None = None
    pretrained: torch.nn.Module | None = None


def start(examples: Sequence[Example], recipe: Recipe, base: Path | None) -> Start:
    """Go on from the model `base`, or else start from the recipe's encoder, by default the bundled one."""
    base_config = ModelConfig.load(base) if base else None
    if base and (recipe.encoder or recipe.vectors):
        raise KgError("--from keeps that model's encoder. Leave out --encoder and --vectors.")
    if recipe.vectors:
        source = _from_glove(Path(recipe.vectors), examples)
    else:
        source = _from_hub(recipe.encoder) if recipe.encoder else _from_model(base or locate(None))
    splitter = Splitter(source.tokenizer)
    schema = derive_schema(examples, recipe, base_config.schema if base_config else None)

    config = base_config or ModelConfig(schema=schema, encoder=source.encoder)
    config = replace(config, schema=schema, calibration=(1.0, 0.0), leap_odds=recipe.leap_odds)
    measured = {} if base_config else _measure_mentions(examples, config, splitter)
    architecture = Architecture(**asdict(config.architecture) | measured | recipe.network)
    if recipe.vectors and architecture.encoder != "lstm":
        raise KgError("--vectors is for the LSTM encoder. Add --arch smhsa.")
    whole = min(config.whole, source.encoder.get("max_position_embeddings", 512) - 4)
    config = replace(config, architecture=architecture, whole=whole, window=min(config.window, whole // 2))

    torch.manual_seed(recipe.seed)
    network = Network(config)
    network.encoder.vectors.data.copy_(source.vectors)
    if source.pretrained is not None and isinstance(network.encoder, TransformerEncoder):
        network.encoder.body.load_pretrained(source.pretrained)
    if source.weights and (base or isinstance(network.encoder, TransformerEncoder)):
        _inherit(
            network,
            {name: w for name, w in source.weights.items() if base or not name.startswith(_PER_LABEL)},
        )
    if recipe.frozen_layers:
        _freeze(network.encoder, recipe.frozen_layers)
    return Start(network, config, splitter)


def _freeze(encoder: torch.nn.Module, n_layers: int) -> None:
    """Fix everything below a layer, so that the backward pass ends there."""
    for name, parameter in encoder.named_parameters():
        if f".{n_layers}." in name:
            return
        parameter.requires_grad_(False)


def _measure_mentions(examples: Sequence[Example], config: ModelConfig, splitter: Splitter) -> dict[str, Any]:
    """How long the data's mentions get, and whether they nest."""
    lengths, n_overlaps = [1], 0
    sample = examples[:: len(examples) // 5000 + 1]
    for example, words in zip(sample, splitter.split([example.text for example in sample]), strict=True):
        spans = place(example.entities, words, config.schema)[:, [START, END]].tolist()
        lengths += [end - start + 1 for start, end in spans]
        n_overlaps += sum(a != b and b[0] <= a[1] for a, b in pairwise(spans))
    longest = int(np.clip(np.quantile(lengths, 0.999, method="higher"), 8, _MAX_MENTION_WORDS))
    return {"max_mention_words": longest, "nested": n_overlaps > 0.005 * len(lengths)}


def _inherit(network: Network, weights: dict[str, Tensor]) -> None:
    """Copy what fits. New labels come after the old ones, so a grown tensor keeps its leading part."""
    for name, target in network.state_dict().items():
        source = weights.get(name)
        if source is not None and (source.shape[1:] == target.shape[1:] or name.startswith(_PER_LABEL)):
            shared = tuple(slice(min(sizes)) for sizes in zip(source.shape, target.shape, strict=True))
            target[shared] = source[shared]


def _from_model(folder: Path) -> _Source:
    weights = load_weights(folder)
    vectors = next(
        w
        for name, w in weights.items()
        if name.endswith(("vectors", "embeddings.weight", "tok_embeddings.weight"))
    )
    return _Source(
        Tokenizer.from_file(str(folder / TOKENIZER)), ModelConfig.load(folder).encoder, vectors, weights
    )


def _from_hub(name: str) -> _Source:
    if name.startswith((".", "/", "~")) and not Path(name).is_dir():
        raise KgError(f"There is no encoder folder {name}.")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    except (OSError, ValueError) as error:
        raise KgError(f"The encoder {name} cannot be loaded: {str(error).splitlines()[0]}") from error
    config = json.loads(model.config.to_json_string(use_diff=False))
    config.pop("_name_or_path", None)
    config["hidden_size"] = model.config.hidden_size
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    return _Source(backend, config, model.get_input_embeddings().weight.data, pretrained=model)


def _from_glove(path: Path, examples: Sequence[Example]) -> _Source:
    splitter = pre_tokenizers.BertPreTokenizer()
    seen = {word for example in examples for word, _ in splitter.pre_tokenize_str(example.text)}
    seen |= {word.lower() for word in seen}
    rows: dict[str, np.ndarray] = {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                word, _, values = line.rstrip().partition(" ")
                # Skip word2vec's header, and the few GloVe entries that hold a space.
                if (
                    (number <= _MAX_VECTORS or word in seen)
                    and values.count(" ") > 0
                    and values.split()[0][-1].isdigit()
                ):
                    rows.setdefault(word, np.array(values.split(), np.float32))
        vectors = np.stack(list(rows.values()))
    except OSError as error:
        raise KgError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise KgError(f"{path} is not a file of words, each followed by its numbers: {error}.") from error
    rows.setdefault("[UNK]", vectors.mean(0))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(rows)}, "[UNK]"))
    tokenizer.pre_tokenizer = splitter
    if all(word == word.lower() for word in rows.keys() - {"[UNK]"}):
        tokenizer.normalizer = normalizers.Lowercase()
    table = torch.from_numpy(np.stack(list(rows.values())))
    return _Source(tokenizer, {"vocab_size": len(table), "hidden_size": table.shape[1]}, table)
