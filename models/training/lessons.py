"""Examples as windows with targets, and the order in which training sees them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from kg_pipeline.models.batch import END, ENTITY, START, Batch, Mentions, send
from kg_pipeline.models.config import ModelConfig
from kg_pipeline.models.data.examples import Example
from kg_pipeline.models.layers.scoring import Targets
from kg_pipeline.models.text.given import place, within
from kg_pipeline.models.text.windows import Window, by_length, cut
from kg_pipeline.models.text.words import Splitter

_POOL = 2048
"""Windows are sorted by length within pools of this many, so that batches differ between epochs."""


class Lesson(NamedTuple):
    """One window and what it should give."""

    window: Window
    mentions: np.ndarray
    cells: np.ndarray
    """Rows of subject, object and relation."""
    values: np.ndarray
    coverage: np.ndarray
    evidence: np.ndarray


def make_lessons(
    examples: Sequence[Example], config: ModelConfig, splitter: Splitter, taught: set[str]
) -> list[Lesson]:
    """Relations outside `taught`, which a base model knows and the data does not, are not unlearnt."""
    relations = {relation.key: i for i, relation in enumerate(config.schema.relations)}
    lessons = []
    for example, words in zip(examples, splitter.split([example.text for example in examples]), strict=True):
        mentions = place(example.entities, words, config.schema)
        rest = example.coverage.get("*", 1.0)
        coverage = np.array(
            [example.coverage.get(key, rest) * (key in taught) for key in relations], np.float32
        )
        for window in cut(words, whole=config.whole, size=config.window):
            rows, entities = within(window, mentions)
            local = {entity: i for i, entity in enumerate(entities.tolist())}
            starts, ends = (
                words.starts[window.start + rows[:, START]],
                words.ends[window.start + rows[:, END]],
            )
            cells: dict[tuple[int, int, int], float] = {}
            evidence = np.zeros((len(rows), len(rows)), bool)
            for subject, relation, object_, confidence, spans in example.labels:
                if subject not in local or object_ not in local or relation not in relations:
                    continue
                a, b, r = local[subject], local[object_], relations[relation]
                for cell in [(a, b, r), (b, a, r)] if config.schema.relations[r].symmetric else [(a, b, r)]:
                    cells[cell] = max(cells.get(cell, -1), -1 if confidence is None else confidence)
                if spans:
                    inside = np.any([(starts >= start) & (ends <= end) for start, end in spans], 0)
                    evidence |= np.outer(inside & (rows[:, ENTITY] == a), inside & (rows[:, ENTITY] == b))
            table = np.array(list(cells), np.int64).reshape(-1, 3)
            lessons.append(
                Lesson(window, rows, table, np.array(list(cells.values()), np.float32), coverage, evidence)
            )
    return lessons


def plan_epoch(
    sets: Sequence[tuple[list[Lesson], float]], batch_pieces: int, seed: Sequence[int]
) -> list[list[Lesson]]:
    """Shuffled batches. A set of weight 2 occurs twice, and of weight 0.5 a random half of it."""
    random = np.random.default_rng(seed)
    drawn = [
        lessons[i]
        for lessons, weight in sets
        for i in np.resize(random.permutation(len(lessons)), round(weight * len(lessons)))
    ]
    drawn = [drawn[i] for i in random.permutation(len(drawn))]
    # The scorer's cost is the square of a batch's most entities, so windows with about as many go together.
    pools = (
        sorted(drawn[i : i + _POOL], key=lambda lesson: lesson.mentions[:, ENTITY].max(initial=0))
        for i in range(0, len(drawn), _POOL)
    )
    batches = [
        [pool[i] for i in batch]
        for pool in pools
        for batch in by_length([lesson.window for lesson in pool], batch_pieces)
    ]
    return [batches[i] for i in random.permutation(len(batches))]


def collate(
    lessons: Sequence[Lesson], splitter: Splitter, device: torch.device
) -> tuple[Batch, Mentions, Targets]:
    batch = Batch.of([lesson.window for lesson in lessons], splitter, device)
    mentions = Mentions.of([lesson.mentions for lesson in lessons], device, coarse=True)
    n_entities, n_mentions = mentions.n_entities, mentions.mask.shape[1]
    coverage = np.stack([lesson.coverage for lesson in lessons])
    shape = (len(lessons), n_entities, n_entities, coverage.shape[1])
    rows = np.repeat(np.arange(len(lessons)), [len(lesson.cells) for lesson in lessons])
    cells = np.ravel_multi_index((rows, *np.concatenate([lesson.cells for lesson in lessons]).T), shape)
    values = np.concatenate([lesson.values for lesson in lessons])
    triples = torch.zeros(shape, device=device)
    triples.view(-1).scatter_(0, send(np.asarray(cells), device), send(values, device))
    evidence = np.zeros((len(lessons), n_mentions, n_mentions), bool)
    for i, lesson in enumerate(lessons):
        evidence[i, : len(lesson.mentions), : len(lesson.mentions)] = lesson.evidence
    return batch, mentions, Targets(triples, send(coverage, device), send(evidence, device))
