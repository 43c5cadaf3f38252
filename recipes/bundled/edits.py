"""Change a labelled text, and keep its mentions in place."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

from kg_pipeline.models.data.examples import Example, Span, entity_at


def edited(example: Example, changes: Mapping[Span, str]) -> Example:
    """Each change replaces a whole mention, or words outside all mentions. The labels are dropped."""
    text, spans = example.text, sorted(changes)
    ends = [end for _, end in spans]
    shifts = [0, *accumulate(len(changes[a, b]) - (b - a) for a, b in spans)]
    for start, end in reversed(spans):
        text = text[:start] + changes[start, end] + text[end:]

    def moved(span: Span) -> Span:
        start, end = (offset + shifts[bisect_right(ends, offset)] for offset in span)
        return start, end

    return Example(text, [entity_at(text, e.type, map(moved, e.spans)) for e in example.entities], [])


def joined(first: Example, separator: str, second: Example) -> Example:
    """One text after the other. Entities that share a name become one."""
    text, shift = first.text + separator + second.text, len(first.text + separator)
    known = {name: i for i in range(len(first.entities)) for name in first.names(i)}
    entities, numbers = list(first.entities), []
    for i, entity in enumerate(second.entities):
        number = min((known[name] for name in second.names(i) if name in known), default=len(entities))
        if number == len(entities):
            entities.append(entity._replace(spans=()))
        spans = tuple((start + shift, end + shift) for start, end in entity.spans)
        entities[number] = entities[number]._replace(spans=entities[number].spans + spans)
        numbers.append(number)
    labels = [
        label._replace(subject=numbers[label.subject], object=numbers[label.object], evidence=())
        for label in second.labels
    ]
    return replace(first, text=text, entities=entities, labels=first.labels + labels)
