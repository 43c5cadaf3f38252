"""Run a network over raw text."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from tokenizers import Tokenizer

from kg_pipeline.models import devices
from kg_pipeline.models.assembly import Assembly
from kg_pipeline.models.batch import Batch, Mentions
from kg_pipeline.models.config import TOKENIZER, ModelConfig
from kg_pipeline.models.data.examples import LabelledEntity
from kg_pipeline.models.decoding import NOTHING, Decoder, Found
from kg_pipeline.models.errors import KgError
from kg_pipeline.models.extraction import Extraction
from kg_pipeline.models.network import Network
from kg_pipeline.models.precision import speed_up
from kg_pipeline.models.text.given import within
from kg_pipeline.models.text.windows import Window, by_length, cut
from kg_pipeline.models.text.words import Splitter
from kg_pipeline.models.weights import load_weights

MAX_MENTIONS = 96
"""A window with more is read in halves, since memory grows with the square of this."""
GPU_BATCH_PIECES = 32_768


class _Task(NamedTuple):
    assembly: Assembly
    window: Window


_Result = list[tuple[Window, np.ndarray, Found]]


class Extractor:
    """Finds entities and triples.

    With `batch_pieces` at 0 each window runs alone. On a CPU that is as fast as batching, and a
    document's result cannot depend on its neighbours.
    """

    def __init__(
        self, network: Network, config: ModelConfig, splitter: Splitter, *, batch_pieces: int = 0
    ) -> None:
        self.network, self.splitter = network, splitter
        self.device = network.types.device
        self._batch_pieces = batch_pieces
        self.configure(config)

    def configure(self, config: ModelConfig) -> None:
        """Change the windows, the calibration or the threshold."""
        self.config = config
        self._decode = Decoder(config, self.device)

    @classmethod
    def load(cls, folder: Path, device: str = "auto", *, exact: bool = False) -> Self:
        """Load a model folder. `exact` keeps float32, in place of int8 on a CPU and float16 on a GPU."""
        config, target = ModelConfig.load(folder), torch.device(devices.choose(device))
        network = Network(config)
        try:
            network.load_state_dict(load_weights(folder), assign=True)
        except RuntimeError as error:
            raise KgError(f"The weights in {folder} do not fit its config. Copy the model again.") from error
        network.eval().requires_grad_(False).to(target)
        if not exact:
            speed_up(network, target)
        splitter = Splitter(Tokenizer.from_file(str(folder / TOKENIZER)))
        return cls(network, config, splitter, batch_pieces=0 if target.type == "cpu" else GPU_BATCH_PIECES)

    def extract(
        self,
        texts: Sequence[str],
        titles: Sequence[str] | None = None,
        threshold: float | None = None,
        *,
        fold: bool = True,
        given: Sequence[Sequence[LabelledEntity]] | None = None,
    ) -> list[Extraction]:
        """Extract from each text, down to `threshold` or else the model's own.

        `fold` stores a mirrored fact once. `given` supplies each text's entities, in place of the tagger.
        """
        config = self.config
        threshold = config.threshold if threshold is None else threshold
        documents = [
            (
                Assembly(words, titles[i] if titles else "", config, given[i] if given else None, fold=fold),
                cut(words, whole=config.whole, size=config.window),
            )
            for i, words in enumerate(self.splitter.split(texts))
        ]
        # First windows come first, since they find the topic that the others start with.
        firsts = [_Task(assembly, windows[0]) for assembly, windows in documents if windows]
        self._run(firsts, threshold=threshold, fold=fold)
        others = [
            _Task(assembly, window._replace(topic=assembly.topic_words()))
            for assembly, windows in documents
            for window in windows[1:]
        ]
        self._run(others, threshold=threshold, fold=fold)
        return [assembly.finish(threshold) for assembly, _ in documents]

    def _run(self, tasks: list[_Task], *, threshold: float, fold: bool) -> None:
        batches = list(by_length([task.window for task in tasks], self._batch_pieces))
        read = partial(self._read_within_memory, threshold=threshold, fold=fold)
        results: dict[int, _Result] = {}
        # On a GPU, one thread's work on the host overlaps with the other's on the device.
        with ThreadPoolExecutor(2) as pool:
            apply = map if self.device.type == "cpu" else pool.map
            for numbers, outcome in zip(
                batches, apply(read, ([tasks[i] for i in batch] for batch in batches)), strict=True
            ):
                results.update(zip(numbers, outcome, strict=True))
        for i, task in enumerate(tasks):
            for result in results[i]:
                task.assembly.add(*result)

    def _read_within_memory(self, tasks: list[_Task], *, threshold: float, fold: bool) -> list[_Result]:
        try:
            return self._read(tasks, threshold=threshold, fold=fold)
        except torch.OutOfMemoryError:
            if len(tasks) == 1:
                raise
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        middle = len(tasks) // 2
        self._batch_pieces = min(self._batch_pieces, middle * tasks[-1].window.n_pieces)
        halves = (tasks[:middle], tasks[middle:])
        return [
            result
            for half in halves
            for result in self._read_within_memory(half, threshold=threshold, fold=fold)
        ]

    @torch.inference_mode()
    def _read(self, tasks: list[_Task], *, threshold: float, fold: bool) -> list[_Result]:
        network = self.network
        batch = Batch.of([task.window for task in tasks], self.splitter, self.device)
        states = network.encoder(batch).float()
        given = [
            within(window, assembly.given_mentions)[0]
            for assembly, window in tasks
            if assembly.given_mentions is not None
        ]
        rows = given or network.tagger.decode(states, batch)
        crowded = [
            len(mentions) > MAX_MENTIONS and not given and task.window.end - task.window.start > 2
            for mentions, task in zip(rows, tasks, strict=True)
        ]
        rows = [
            mentions[:0] if is_crowded else mentions
            for mentions, is_crowded in zip(rows, crowded, strict=True)
        ]

        found = [NOTHING] * len(tasks)
        if max(map(len, rows)) > 1:
            reading = network.read(batch, states, Mentions.of(rows, self.device))
            if not given:
                reading = network.group(reading)
            found = self._decode(reading, network.scorer(reading), threshold, fold=fold)

        results = [
            [(task.window, mentions, triples)]
            for task, mentions, triples in zip(tasks, rows, found, strict=True)
        ]
        for i in np.flatnonzero(crowded):
            halves = [tasks[i]._replace(window=half) for half in tasks[i].window.halves()]
            results[i] = [
                result for half in halves for result in self._read([half], threshold=threshold, fold=fold)[0]
            ]
        return results
