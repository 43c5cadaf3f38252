"""Read the model-written documents. `documents/README.md` describes their form.

Run this on files to check them.
"""

import argparse
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kg_pipeline.models.data.examples import Example, Label, Span, entity_at
from recipes.bundled.mirrors import with_mirrors

FILES = sorted(Path(__file__).with_name("documents").glob("*.txt"))
_RELATIONS = tomllib.loads(Path(__file__).with_name("schema.toml").read_text())["relations"]
_KEYS = {relation["name"]: key for key, relation in _RELATIONS.items()}
_TYPES = {"p": "PER", "o": "ORG", "l": "LOC", "t": "TIME", "n": "NUM", "m": "MISC"}
_MENTION = re.compile(r"\[([^][|]+)\|([poltnm]\d*)\]")
_COVERAGE = {"*": 0.95} | dict.fromkeys(("P17", "P131", "P150", "P30", "P1001", "P361", "P527"), 0.7)
"""Re-DocRED labels more of what can be inferred about places than these documents do."""


def documents(path: Path) -> Iterator[Example]:
    for marked, facts in re.findall(r"(?ms)\s*(.+?)\n=(.*?)$", path.read_text("utf-8")):
        try:
            yield _document(marked, facts)
        except (KeyError, ValueError) as error:
            raise ValueError(f"{path.name}, {marked[:60]!r}: {error!r}") from error


def _document(marked: str, facts: str) -> Example:
    text, *rest = _MENTION.split(marked)
    spans: dict[str, list[Span]] = {}
    for name, tag, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.setdefault(tag if tag[1:] else f"{tag} {name}", []).append((len(text), len(text) + len(name)))
        text += name + after
    if stray := re.search(r"[][|].{0,30}", text):
        raise ValueError(f"broken mark at {stray[0]}")
    numbers = {tag: i for i, tag in enumerate(spans)}
    labels = [
        Label(
            numbers[subject], _KEYS[name.rstrip("?")], numbers[object_], None if name.endswith("?") else 1.0
        )
        for subject, name, object_ in (fact.split() for fact in facts.split(";") if fact.strip())
    ]
    entities = [entity_at(text, _TYPES[tag[0]], found) for tag, found in spans.items()]
    return Example(text, entities, with_mirrors(labels), coverage=_COVERAGE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    for path in parser.parse_args().files:
        examples = list(documents(path))
        counts = Counter(_RELATIONS[label.relation]["name"] for e in examples for label in e.labels)
        n_words = sum(len(example.text.split()) for example in examples)
        print(f"{path.name}: {len(examples)} documents, {n_words:,} words, {dict(counts.most_common())}")
