"""Make FewRel and KnowledgeNet whole: a teacher model labels all but the few facts that they give."""

import argparse
import random
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import lxml.html

from kg_pipeline.models.data.examples import UNTYPED, Example, Label, LabelledEntity, Span, entity_at
from kg_pipeline.models.data.files import read_examples, write_examples
from kg_pipeline.models.extractor import Extractor
from recipes.bundled.edits import joined
from recipes.bundled.mirrors import with_mirrors

_PROPERTIES = {
    "PLACE_OF_RESIDENCE": ("PER", "P551", "LOC"),
    "EMPLOYEE_OR_MEMBER_OF": ("PER", "P108", "ORG"),
    "SPOUSE": ("PER", "P26", "PER"),
    "PLACE_OF_BIRTH": ("PER", "P19", "LOC"),
    "HEADQUARTERS": ("ORG", "P159", "LOC"),
    "EDUCATED_AT": ("PER", "P69", "ORG"),
    "CHILD_OF": ("PER", "P40", "PER"),
    "DATE_OF_BIRTH": ("PER", "P569", "TIME"),
    "NATIONALITY": ("PER", "P27", "LOC"),
    "FOUNDED_BY": ("ORG", "P112", "PER"),
    "POLITICAL_AFFILIATION": ("PER", "P102", "ORG"),
    "CEO": ("PER", "P108", "ORG"),
    "DATE_OF_DEATH": ("PER", "P570", "TIME"),
    "DATE_FOUNDED": ("ORG", "P571", "TIME"),
    "SUBSIDIARY_OF": ("ORG", "P749", "ORG"),
}
_REVERSED = ("CHILD_OF", "CEO")
_MEMBERSHIPS = ("P54", "P102", "P241", "P463")
_PRONOUNS = {
    "he",
    "she",
    "it",
    "they",
    "we",
    "i",
    "you",
    "his",
    "her",
    "him",
    "its",
    "their",
    "them",
    "our",
    "my",
    "us",
    "me",
    "who",
    "whose",
    "whom",
    "which",
    "that",
}
_FLOOR = 0.05
_COVERAGE = 0.9


def knowledgenet(path: Path) -> Iterator[Example]:
    """Each passage with its facts, less those about a pronoun."""
    with zipfile.ZipFile(path) as archive:
        page = lxml.html.fromstring(archive.read(archive.namelist()[0]).decode())
    passages: defaultdict[str, list[tuple[tuple[Span, str], str, tuple[Span, str]]]] = defaultdict(list)
    for row in page.iterfind(".//tbody/tr"):
        name, cell = row[8].text_content().strip(), row[9]
        text, spans = "", {}
        for piece in cell.xpath(".//text()"):
            for role in ("subject", "object"):
                owner = piece.getparent().getparent() if piece.is_tail else piece.getparent()
                if owner.xpath(f"ancestor-or-self::span[@id='{role}']"):
                    spans[role] = (spans.get(role, (len(text),))[0], len(text) + len(piece))
            text += piece
        facts = passages[text]
        if len(spans) == 2 and not any(
            text[a:b].lower() in _PRONOUNS and text[a:b] != "US" for a, b in spans.values()
        ):
            a, b = (
                spans[role]
                for role in (("object", "subject") if name in _REVERSED else ("subject", "object"))
            )
            subject_type, relation, object_type = _PROPERTIES[name]
            facts.append(((a, subject_type), relation, (b, object_type)))
    for text, facts in passages.items():
        ends = list(dict.fromkeys(end for a, _, b in facts for end in (a, b)))
        labels = [Label(ends.index(a), relation, ends.index(b)) for a, relation, b in facts]
        yield Example(text, [entity_at(text, kind, [span]) for span, kind in ends], labels)


def _overlap(a: Span, b: Span) -> int:
    return min(a[1], b[1]) - max(a[0], b[0])


def fill_in(examples: Sequence[Example], teacher: Extractor) -> Iterator[Example]:
    """Take entities and soft labels from the teacher, and put the known facts on those entities."""
    schema = teacher.config.schema
    types = {entity_type.name: entity_type.key for entity_type in schema.entity_types}
    keys = {relation.name: relation.key for relation in schema.relations}
    found = teacher.extract([example.text for example in examples], threshold=_FLOOR, fold=False)
    for example, extraction in zip(examples, found, strict=True):
        entities = [
            LabelledEntity(e.name, types[e.type], tuple(m[:2] for m in e.mentions))
            for e in extraction.entities
        ]
        numbers: list[int | None] = []
        for known in example.entities:
            overlaps = [
                (_overlap(span, known.spans[0]), -i) for i, e in enumerate(entities) for span in e.spans
            ]
            size, number = max(overlaps, default=(0, 0))
            if size <= 0 and known.name[0].isupper():
                entities.append(known._replace(type="MISC") if known.type == UNTYPED else known)
                numbers.append(len(entities) - 1)
            else:
                numbers.append(-number if size >= len(known.name) / 2 else None)
        labels = {
            (t.subject, keys[t.predicate], t.object): round(t.confidence, 2) for t in extraction.triples
        }
        facts = []
        for subject, relation, object_, *_ in example.labels:
            a, b = numbers[subject], numbers[object_]
            if a is None or b is None or a == b or relation not in keys.values():
                continue
            # KnowledgeNet has one property for employment and membership; the teacher tells them apart.
            if relation != "P108" or all(labels.get((a, other, b), 0) < 0.4 for other in _MEMBERSHIPS):
                facts.append(Label(a, relation, b))
        soft = {key: Label(*key, confidence) for key, confidence in labels.items()}
        soft |= {
            label[:3]: label for label in with_mirrors(facts) if label.confidence or label[:3] not in soft
        }
        yield replace(example, entities=entities, labels=list(soft.values()), coverage={"*": _COVERAGE})


def medleys(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Unrelated sentences in a row. Unlike DocRED's articles, they teach that being near is no evidence."""
    shuffled = rng.sample(examples, len(examples))
    while shuffled:
        medley = shuffled.pop()
        for part in (shuffled.pop() for _ in range(min(rng.randint(1, 6), len(shuffled)))):
            if not any(entity.name in medley.text for entity in part.entities):
                medley = joined(medley, rng.choice([" ", "\n\n"]), part)
        yield medley


def prepare(labelled: Path, teacher: Path, output: Path) -> None:
    extractor = Extractor.load(teacher)
    fewrel = {example.text: example for example in read_examples(labelled / "fewrel")}
    passages = list(knowledgenet(labelled / "knowledgenet/human_readable.zip"))
    files = {
        "fewrel": list(fill_in(list(fewrel.values()), extractor)),
        "knowledgenet": list(fill_in(passages, extractor)),
    }
    files["medleys"] = list(medleys(files["fewrel"] + files["knowledgenet"] * 2, random.Random(0)))
    for name, examples in files.items():
        print(f"{name}: {write_examples(examples, output / f'{name}.jsonl'):,} examples")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="the folder that holds fewrel/ and knowledgenet/")
    parser.add_argument("teacher", type=Path)
    parser.add_argument("output", type=Path)
    prepare(**vars(parser.parse_args()))
