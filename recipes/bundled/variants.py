"""New texts from the labelled ones, for the teacher to label: spliced, with other names and other words."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from kg_pipeline.models import devices
from kg_pipeline.models.data.examples import Example, Span
from recipes.bundled.crops import excerpt, sentence_spans
from recipes.bundled.edits import edited, joined

_RENAMED = {"PER": 0.5, "ORG": 0.3, "MISC": 0.3, "LOC": 0.1}
"""Most places stay, since much of what there is to learn about them is where they are."""
_SPLICED = 0.5
_MAX_REWORDED = 0.25
_BATCH = 64

Role = tuple[str, str, bool]
"""An entity's type, its commonest part in a triple, and whether its name is one word."""


def _names(example: Example, entity: int) -> list[str]:
    return sorted(example.names(entity), key=lambda name: (-len(name), name))


def _roles(example: Example) -> list[Role]:
    parts: list[Counter[str]] = [Counter() for _ in example.entities]
    for label in example.labels:
        parts[label.subject][label.relation] += 1
        parts[label.object][f"-{label.relation}"] += 1
    return [
        (entity.type, max(counts, key=counts.__getitem__, default=""), " " not in _names(example, i)[0])
        for i, (entity, counts) in enumerate(zip(example.entities, parts, strict=True))
    ]


def _topic(example: Example) -> int:
    return min(range(len(example.entities)), key=lambda i: example.entities[i].spans)


def _renaming(example: Example, number: int, names: list[str]) -> dict[Span, str]:
    """Give an entity other names, the longest for the longest, unless it overlaps another."""
    entity, old = example.entities[number], _names(example, number)
    spans = [span for other in example.entities for span in other.spans]
    if any(sum(a < end and start < b for a, b in spans) > 1 for start, end in entity.spans):
        return {}
    last = names[0].split()[-1] if entity.type == "PER" else names[-1]
    new = dict(zip(old, [*names, *[last] * len(old)], strict=False))
    return {(start, end): new[example.text[start:end]] for start, end in entity.spans}


def recombined(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Each document, with names from like roles elsewhere, and perhaps the end of one on a like topic."""
    roles = [_roles(example) for example in examples]
    donors: defaultdict[Role, list[list[str]]] = defaultdict(list)
    kin: defaultdict[Role, list[int]] = defaultdict(list)
    for i, example in enumerate(examples):
        kin[roles[i][_topic(example)]].append(i)
        for number, role in enumerate(roles[i]):
            donors[role].append(_names(example, number))

    def renamed(i: int, topic_names: list[str] | None = None) -> Example:
        example, changes = examples[i], {}
        for number, role in enumerate(roles[i]):
            if topic_names and number == _topic(example):
                changes |= _renaming(example, number, topic_names)
            elif rng.random() < _RENAMED.get(role[0], 0):
                changes |= _renaming(example, number, rng.choice(donors[role]))
        return edited(example, changes)

    for i, example in enumerate(examples):
        first, topic = renamed(i), _topic(example)
        second = renamed(rng.choice(kin[roles[i][topic]]), _names(first, topic))
        opening, ending = sentence_spans(first.text), sentence_spans(second.text)
        if rng.random() < _SPLICED and min(len(opening), len(ending)) > 1:
            share = rng.uniform(0.15, 0.7)
            opening, ending = opening[: int(share * len(opening)) + 1], ending[int(share * len(ending)) + 1 :]
            first = joined(excerpt(first, opening), " ", excerpt(second, ending))
        yield first


@torch.inference_mode()
def reworded(examples: Sequence[Example], encoder: str, rng: random.Random) -> Iterator[Example]:
    """A masked language model swaps some plain words for others that fit (Jiao et al., 2020)."""
    device = devices.choose("auto")
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModelForMaskedLM.from_pretrained(encoder, dtype=torch.bfloat16).to(device)
    words = tokenizer.batch_decode([[piece] for piece in range(len(tokenizer))])
    is_plain = [bool(re.fullmatch(r" [a-z]{2,}", word)) for word in words]
    penalty = torch.tensor(is_plain, device=device).log()
    torch.manual_seed(rng.getrandbits(32))

    examples = sorted(examples, key=lambda example: len(example.text))
    for batch in (examples[i : i + _BATCH] for i in range(0, len(examples), _BATCH)):
        inputs = tokenizer([e.text for e in batch], padding=True, truncation=True, return_tensors="pt")
        chosen = []
        for row, (example, encoding) in enumerate(zip(batch, inputs.encodings, strict=True)):
            named = {at for entity in example.entities for span in entity.spans for at in range(*span)}
            share = rng.uniform(0, _MAX_REWORDED)
            chosen += [
                (row, column, (start, end))
                for column, (piece, (start, end)) in enumerate(
                    zip(encoding.ids, encoding.offsets, strict=True)
                )
                if is_plain[piece]
                and rng.random() < share
                and not example.text[end : end + 1].isalnum()
                and named.isdisjoint(range(start, end))
            ]
        cells = tuple(torch.tensor([cell[:2] for cell in chosen], dtype=torch.long).view(-1, 2).T)
        old = inputs["input_ids"][cells].to(device)
        inputs["input_ids"][cells] = tokenizer.mask_token_id
        logits = model.lm_head(model.base_model(**inputs.to(device)).last_hidden_state[cells]) + penalty
        # Where one word is all but certain, it stays.
        logits[torch.arange(len(old)), old] -= 2
        changes: list[dict[Span, str]] = [{} for _ in batch]
        for (row, _, span), piece in zip(
            chosen, logits.softmax(-1).multinomial(1)[:, 0].tolist(), strict=True
        ):
            changes[row][span] = words[piece].strip()
        yield from map(edited, batch, changes, strict=True)
