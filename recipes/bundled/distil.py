"""Let the teacher fill in the labels that DocRED still misses, and label variants of the documents."""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kg_pipeline.models.data.examples import Example, Label
from kg_pipeline.models.data.files import read_examples, write_examples
from kg_pipeline.models.extractor import Extractor
from recipes.bundled.crops import crops
from recipes.bundled.variants import recombined, reworded

_FLOOR = 0.04
_COVERAGE = 0.93
"""The share of true triples that the completed labels are taken to hold. The rest lie below the floor."""
_ODDS = np.geomspace(1 / 3, 6, 60)


def guess(examples: Sequence[Example], teacher: Extractor) -> list[list[Label]]:
    """Each document's unlabelled triples that the teacher thinks possible."""
    keys = {relation.name: relation.key for relation in teacher.config.schema.relations}
    texts, entities = [e.text for e in examples], [e.entities for e in examples]
    found = teacher.extract(texts, [e.title for e in examples], _FLOOR, fold=False, given=entities)
    guesses = []
    for example, extraction in zip(examples, found, strict=True):
        known = {label[:3] for label in example.labels}
        labels = (
            Label(t.subject, keys[t.predicate], t.object, round(t.confidence, 2)) for t in extraction.triples
        )
        guesses.append([label for label in labels if label[:3] not in known])
    return guesses


def complete(examples: Sequence[Example], guesses: Sequence[Sequence[Label]]) -> list[Example]:
    """Add the guesses as soft labels.

    The teacher trained on these documents, and so doubts whatever they leave unlabelled. Each relation's odds
    are scaled until its guesses add up to the number of triples that its coverage says are missing.
    """
    missing: defaultdict[str, float] = defaultdict(float)
    confidences: defaultdict[str, list[float]] = defaultdict(list)
    for example, guessed in zip(examples, guesses, strict=True):
        for label in example.labels:
            coverage = example.coverage.get(label.relation, example.coverage["*"])
            missing[label.relation] += (label.confidence or 0) * (_COVERAGE / coverage - 1)
        for label in guessed:
            confidences[label.relation].append(label.confidence or 0)
    odds = {
        relation: _ODDS[np.abs(_scaled(np.array(values)[:, None], _ODDS).sum(0) - missing[relation]).argmin()]
        for relation, values in confidences.items()
    }

    def soften(label: Label) -> Label:
        return label._replace(confidence=round(float(_scaled(label.confidence, odds[label.relation])), 2))

    return [
        replace(example, labels=[*example.labels, *map(soften, guessed)], coverage={"*": _COVERAGE})
        for example, guessed in zip(examples, guesses, strict=True)
    ]


def _scaled(probability: Any, odds: Any) -> Any:
    return odds * probability / (1 + (odds - 1) * probability)


def distil(teacher: Path, data: Path, encoder: str, rounds: Sequence[int]) -> None:
    """Round 0 completes DocRED. Each other round labels one new variant of every document."""
    extractor = Extractor.load(teacher)
    docred, anchors, written = (read_examples(data / f"{n}.jsonl") for n in ("docred", "redocred", "written"))
    for number in rounds:
        rng = random.Random(number)
        if number == 0:
            completed = complete(docred, guess(docred, extractor))
            write_examples(completed, data / "completed.jsonl")
            write_examples(
                (c for e in completed + anchors * 2 for c in crops(e, 4, rng)), data / "excerpts.jsonl"
            )
        else:
            texts = [*recombined(docred + anchors, rng), *recombined(written, rng)]
            variants = list(reworded(texts, encoder, rng))
            labelled = (
                replace(variant, labels=labels, coverage={"*": _COVERAGE})
                for variant, labels in zip(variants, guess(variants, extractor), strict=True)
            )
            write_examples(labelled, data / "variants" / f"{number}.jsonl")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path)
    parser.add_argument("data", type=Path, help="the folder that `prepare` wrote")
    parser.add_argument("rounds", type=int, nargs="+")
    parser.add_argument("--encoder", default="FacebookAI/roberta-large", help="the RoBERTa that rewords")
    distil(**vars(parser.parse_args()))
