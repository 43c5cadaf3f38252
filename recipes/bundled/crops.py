"""Short stretches of labelled documents: users' texts are often a sentence, and windows start mid-article."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from kg_pipeline.models.data.examples import Example, Label, Span, entity_at
from kg_pipeline.models.text.names import name_words
from kg_pipeline.models.text.sentences import boundaries


def sentence_spans(text: str) -> list[Span]:
    return list(pairwise([*boundaries(text)[1], len(text)]))


def crops(example: Example, n_crops: int, rng: random.Random) -> Iterator[Example]:
    sentences = sentence_spans(example.text)
    title = name_words(example.title.partition(" (")[0])
    topic = next(
        (e.spans[0] for i, e in enumerate(example.entities) if title in map(name_words, example.names(i))),
        None,
    )
    for first in rng.sample(range(len(sentences)), min(n_crops, len(sentences))):
        has_topic = (
            topic is not None and (first == 0 or topic[1] < sentences[first][0]) and rng.random() < 0.6
        )
        last = min(first + rng.choice([0, 1, 3, 5] if has_topic else [0, 0, 0, 1, 2]), len(sentences) - 1)
        yield excerpt(example, sentences[first : last + 1], topic if has_topic else None)


def excerpt(example: Example, sentences: list[Span], topic: Span | None = None) -> Example:
    """With a topic, the crop opens with that name, as a later window or a titled page does."""
    start, end = sentences[0][0], sentences[-1][1]
    heading = example.text[slice(*topic)] + "\n\n" if topic else ""
    text = heading + example.text[start:end].rstrip()
    numbers, entities = {}, []
    for i, entity in enumerate(example.entities):
        spans = [
            (a - start + len(heading), b - start + len(heading))
            for a, b in entity.spans
            if start <= a and b <= end
        ]
        spans += [(0, len(heading) - 2)] if topic in entity.spans else []
        if spans:
            numbers[i] = len(entities)
            entities.append(entity_at(text, entity.type, spans))

    def is_stated(label: Label) -> bool:
        if not label.evidence:
            ends = [example.entities[label.subject], example.entities[label.object]]
            return any(all(any(a <= s < b for s, _ in entity.spans) for entity in ends) for a, b in sentences)
        outside = [(a, b) for a, b in label.evidence if not start <= (a + b) // 2 < end]
        names_topic = (
            topic is not None
            and topic in example.entities[label.subject].spans + example.entities[label.object].spans
        )
        return not outside or (names_topic and len(outside) == 1 < len(label.evidence) and outside[0][0] == 0)

    labels = [
        Label(
            numbers[label.subject],
            label.relation,
            numbers[label.object],
            label.confidence if is_stated(label) else None,
        )
        for label in example.labels
        if label.subject in numbers and label.object in numbers
    ]
    return replace(example, text=text, entities=entities, labels=labels, title="")
