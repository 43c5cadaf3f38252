"""What a user asks of a build, and what it takes over from the graph that it updates."""

import hashlib
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.model_source import BUNDLED
from kg_pipeline.transforms.read.inputs import locate

logger = logging.getLogger(__name__)

type PathLike = str | os.PathLike[str]

STDIN = "-"

_KEPT = ("model", "threshold", "aliases", "base_iri")
_KEPT_FOR_THE_SAME_INPUTS = ("text_field", "id_field", "title_field")


class Options(TypedDict, total=False):
    """The keyword arguments of `build` and `prepare`, each named after an option of `kg build`."""

    model: PathLike | None
    threshold: float | None
    aliases: PathLike | None
    base_iri: str | None
    text_field: str | None
    id_field: str | None
    title_field: str | None
    reset_settings: bool
    prune: bool
    neo4j: str | None
    database: str | None
    neo4j_secret: str | None
    workers: int | None
    device: str
    runner: str
    accelerator: str | None
    beam_options: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`Options` with their defaults, and with paths that mean the same from any directory."""

    inputs: tuple[str, ...]
    output: str
    model: str | None = None
    threshold: float | None = None
    aliases: str | None = None
    base_iri: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    title_field: str | None = None
    reset_settings: bool = False
    prune: bool = False
    neo4j: str | None = None
    database: str | None = None
    neo4j_secret: str | None = None
    workers: int | None = None
    device: str = "auto"
    runner: str = "local"
    accelerator: str | None = None
    beam_options: Sequence[str] = ()

    @classmethod
    def of(cls, inputs: PathLike | Sequence[PathLike], output: PathLike, options: Options) -> Settings:
        names = [os.fspath(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
        if not os.fspath(output):
            # An unset shell variable would otherwise scatter a graph over the working directory.
            raise KgError("The output's name is empty. Give -o a folder, or . for this one.")
        given: dict[str, Any] = dict(options)
        if aliases := options.get("aliases"):
            given["aliases"] = storage.absolute(os.fspath(aliases))
        if model := options.get("model"):
            is_folder = model != BUNDLED and os.path.exists(model)
            given["model"] = storage.absolute(os.fspath(model)) if is_folder else os.fspath(model)
        return cls(inputs=tuple(names), output=storage.absolute(os.fspath(output)), **given)

    @property
    def files(self) -> tuple[str, ...]:
        """The inputs other than standard input."""
        return tuple(name for name in self.inputs if name != STDIN)

    @property
    def absolute_files(self) -> list[str]:
        return list(map(locate, self.files))

    @property
    def detached(self) -> bool:
        """Whether the job carries on, and tidies up, without its launcher."""
        return self.runner == "dataflow"

    def chosen(self) -> dict[str, Any]:
        """The choices that the next build into the same folder keeps."""
        values = {name: getattr(self, name) for name in (*_KEPT, *_KEPT_FOR_THE_SAME_INPUTS)}
        return {name: value for name, value in values.items() if value is not None}

    def inputs_key(self) -> str:
        """Tells whether two builds name the same inputs."""
        return hashlib.sha256(repr(sorted(map(storage.absolute, self.files))).encode()).hexdigest()[:16]

    def continuing(self, manifest: dict[str, Any]) -> Settings:
        """These settings, with each gap filled by what the graph was built with.

        Forgetting --model on an update would otherwise extract everything again, with other relations.
        """
        if self.reset_settings:
            return self
        before = manifest["settings"]
        names = [*_KEPT, *(_KEPT_FOR_THE_SAME_INPUTS if before["inputs_key"] == self.inputs_key() else ())]
        kept = {
            name: before["chosen"][name]
            for name in names
            if name in before["chosen"] and getattr(self, name) is None
        }
        if self.model not in (None, manifest["model"]["name"]):
            # A threshold suits the model that it was chosen for.
            kept.pop("threshold", None)
        for name in kept.keys() & {"model", "aliases"}:
            kept[name] = self._follow(name, kept[name], manifest["built_in"])
        if kept:
            shown = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in kept.items())
            logger.info("Keeping this graph's %s (--reset-settings drops them)", shown)
        return replace(self, **kept)

    def _follow(self, option: str, path: str, old_output: str) -> str:
        """Where a file is now, which may be where it moved together with the graph."""
        if not os.path.isabs(path) or os.path.exists(path):
            return path
        beside = os.path.normpath(os.path.join(self.output, os.path.relpath(path, old_output)))
        if os.path.exists(beside):
            return beside
        raise KgError(
            f"{self.output} was built with --{option} {path}, which no longer exists. "
            f"Give --{option} again, or --reset-settings."
        )
