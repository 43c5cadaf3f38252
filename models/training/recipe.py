"""The settings of a training run."""

import tomllib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from kg_pipeline.models.config import Architecture
from kg_pipeline.models.errors import KgError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """docs/training.md describes each setting."""

    arch: Literal["emrel", "smhsa"] = "emrel"
    encoder: str = ""
    vectors: str = ""
    frozen_layers: int = 0
    epochs: int = 0
    patience: int = 0
    batch_pieces: int = 512
    optimizer: Literal["adamw", "rmsprop"] = "adamw"
    encoder_rate: float = 1.5e-4
    head_rate: float = 8e-4
    epoch_decay: float = 0.0
    iterative: bool = False
    name_dropout: float = 0.0
    start_share: float = 0.0
    min_precision: float = 0.0
    leap_odds: float = 1.0
    int8: bool = False
    seed: int = 0
    network: dict[str, Any] = field(default_factory=dict)
    mix: dict[str, float] = field(default_factory=dict)
    types: dict[str, dict[str, Any]] = field(default_factory=dict)
    relations: dict[str, dict[str, Any]] = field(default_factory=dict)


_PRESETS = {
    "emrel": Recipe(),
    "smhsa": Recipe(
        arch="smhsa",
        batch_pieces=320,
        optimizer="rmsprop",
        encoder_rate=1e-3,
        head_rate=1e-3,
        epoch_decay=0.95,
        iterative=True,
        network={"encoder": "lstm", "tagger": "crf", "scorer": "smhsa", "dropout": 0.3},
    ),
}


def load_recipe(path: Path | None = None, **overrides: Any) -> Recipe:
    """The architecture's defaults, then a TOML file's settings, then the overrides that are not None."""
    settings = _read(path) if path else {}
    settings |= {name: value for name, value in overrides.items() if value is not None}
    _check(settings, Recipe, path)
    _check(settings.get("network", {}), Architecture, path)
    preset = _PRESETS[settings.get("arch", "emrel")]
    network = preset.network | settings.get("network", {})
    if preset.network and network["encoder"] == "transformer":
        preset = replace(preset, encoder_rate=Recipe.encoder_rate)  # The LSTM's rate would wreck it.
    return replace(preset, **settings | {"network": network})


def _read(path: Path) -> dict[str, Any]:
    """A file's settings, over those of the file that it `extends`."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        parent = _read(path.parent / settings.pop("extends")) if "extends" in settings else {}
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise KgError(f"{path} is not a readable TOML recipe: {error}.") from error
    network = parent.get("network", {}) | settings.get("network", {})
    return parent | settings | {"network": network}


def _check(settings: dict[str, Any], owner: type, path: Path | None) -> None:
    known = {setting.name: setting.type for setting in fields(owner)}
    for name, value in settings.items():
        if name not in known:
            raise KgError(f'{path} has an unknown setting "{name}". The settings are {", ".join(known)}.')
        expected: Any = known[name]
        if get_origin(expected) is Literal:
            if value not in get_args(expected):
                raise KgError(f"{path}: {name} is {value!r}. Choose from {', '.join(get_args(expected))}.")
        elif not isinstance(value, (int, float) if expected is float else get_origin(expected) or expected):
            raise KgError(f"{path}: {name} is {value!r}, but has to be of type {expected.__name__}.")
        elif isinstance(value, int | float) and value < 0:
            raise KgError(f"{path}: {name} is {value}, but cannot be negative.")
