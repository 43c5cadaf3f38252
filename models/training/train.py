"""Make a model folder from labelled data."""

import copy
import hashlib
import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from kg_pipeline.models import devices
from kg_pipeline.models.config import CARD, CONFIG, TOKENIZER, WEIGHTS, ModelConfig
from kg_pipeline.models.data.examples import Example
from kg_pipeline.models.data.files import read_examples
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.extractor import GPU_BATCH_PIECES, Extractor
from kg_pipeline.models.metrics import Counts, Curve, mark
from kg_pipeline.models.precision import keep_kernels_and_memory
from kg_pipeline.models.training import calibration
from kg_pipeline.models.training.card import model_card
from kg_pipeline.models.training.lessons import make_lessons
from kg_pipeline.models.training.loop import Progress, Trainer
from kg_pipeline.models.training.recipe import Recipe
from kg_pipeline.models.training.start import start
from kg_pipeline.models.weights import save_weights

_log = logging.getLogger(__name__)
CHECKPOINT = "checkpoint.pt"
_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.1, 500
_FLOOR = 0.03


def train(
    data: Sequence[Path],
    output: Path,
    recipe: Recipe,
    *,
    dev: Path | None = None,
    base: Path | None = None,
    device: str = "auto",
    progress: Progress,
) -> Counts:
    """Train, calibrate, tune the threshold and write `output`. Returns the validation scores."""
    target = torch.device(devices.choose(device))
    _check_output(output)
    keep_kernels_and_memory()
    sets = {path: read_examples(path) for path in data}
    if unknown := recipe.mix.keys() - {path.name for path in data}:
        raise KgError(f"The recipe's [mix] names {min(unknown)}, which is not among the data files.")
    validation = read_examples(dev) if dev else _hold_out(sets, recipe.seed)
    examples = [example for part in sets.values() for example in part]
    network, config, splitter = model = start(examples, recipe, base)
    taught = {label.relation for example in examples for label in example.labels}
    lessons = [
        (make_lessons(part, config, splitter, taught), recipe.mix.get(path.name, 1.0))
        for path, part in sets.items()
    ]
    trainer = Trainer(model, recipe, lessons, target)
    _log.info(
        "Training on %d examples with %d relations on %s, validating on %d",
        len(examples),
        len(config.schema.relations),
        target,
        len(validation),
    )

    def validate() -> float:
        batch_pieces = 1024 if target.type == "cpu" else GPU_BATCH_PIECES
        curve = _curve(Extractor(network, config, splitter, batch_pieces=batch_pieces), validation)
        return curve.at(curve.best_threshold()).f1

    output.mkdir(parents=True, exist_ok=True)
    run_id = hashlib.sha256(
        repr((recipe, config, [replace(e, position="") for e in examples])).encode()
    ).hexdigest()
    first = copy.deepcopy(network.state_dict()) if recipe.start_share else {}
    trainer.run(validate, output / CHECKPOINT, run_id, progress)
    for name, weights in first.items():
        network.state_dict()[name].lerp_(weights, recipe.start_share)

    # An earlier model in this folder stays whole until the new one is finished.
    staged = output / ".staged"
    staged.mkdir(exist_ok=True)
    splitter.tokenizer.save(str(staged / TOKENIZER), pretty=False)
    save_weights(network.state_dict(), staged, int8=recipe.int8)
    config.save(staged)
    config, counts = tune(staged, validation, recipe.min_precision, device)
    card = model_card(
        config,
        recipe,
        data={path.name: len(part) for path, part in sets.items()},
        validation=f"{len(validation):,} examples "
        + (f"of `{dev.name}`" if dev else "held out from training"),
        counts=counts,
        state=trainer.state,
        device=f"{torch.get_num_threads()} CPU threads"
        if target.type == "cpu"
        else torch.cuda.get_device_name(target),
    )
    (staged / CARD).write_text(card, encoding="utf-8")
    for name in (CONFIG, WEIGHTS, TOKENIZER, CARD):
        (staged / name).replace(output / name)
    staged.rmdir()
    (output / CHECKPOINT).unlink(missing_ok=True)
    return counts


def tune(
    folder: Path, validation: Sequence[Example], min_precision: float, device: str
) -> tuple[ModelConfig, Counts]:
    """Set a saved model's calibration and threshold, on its output as a build would see it."""
    loaded = Extractor.load(folder, device)
    loaded.configure(replace(loaded.config, calibration=(1.0, 0.0)))
    loaded.configure(replace(loaded.config, calibration=calibration.fit(_curve(loaded, validation))))
    curve = _curve(loaded, validation)
    config = replace(loaded.config, threshold=curve.best_threshold(min_precision))
    config.save(folder)
    return config, curve.at(config.threshold)


def _curve(extractor: Extractor, examples: Sequence[Example]) -> Curve:
    extractions = extractor.extract([e.text for e in examples], [e.title for e in examples], _FLOOR)
    pairs = zip(examples, extractions, strict=True)
    return Curve(
        [
            mark(example, found, extractor.config.schema, example.matching, fold=True)
            for example, found in pairs
        ]
    )


def _hold_out(sets: dict[Path, list[Example]], seed: int) -> list[Example]:
    """Move a part of the texts, with every copy of each, from `sets` to the result."""
    texts = sorted({example.text for part in sets.values() for example in part})
    if len(texts) < 2:
        raise KgError("There are too few examples to hold some out. Add more, or give --dev.")
    held = set(
        random.Random(seed).sample(texts, max(1, min(round(_HELD_OUT_SHARE * len(texts)), _MAX_HELD_OUT)))
    )
    validation = [example for part in sets.values() for example in part if example.text in held]
    for part in sets.values():
        part[:] = [example for example in part if example.text not in held]
    return validation


def _check_output(output: Path) -> None:
    if output.is_file():
        raise KgError(f"{output} is a file. Give -o a folder.")
    if (output / CONFIG).exists():
        ModelConfig.load(output)
    elif clashes := [name for name in (WEIGHTS, TOKENIZER, CARD) if (output / name).exists()]:
        raise KgError(f"{output} holds a {clashes[0]} that kg train did not write. Choose another -o.")
