"""Fill the model-written sentence templates with names."""

import calendar
import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kg_pipeline.models.data.examples import Example, Label, Span, entity_at
from recipes.bundled.articles import articles, nameless_sentences
from recipes.bundled.mirrors import with_mirrors

_FOLDER = Path(__file__).parent / "sentences"
_SLOT = re.compile(r"\{(([a-z]+)\d*)(\.last)?\}")
_TIMES, _NUMBERS = ("date", "year", "monthyear", "weekday", "month"), ("number", "money", "percent")
_FROM_DOCRED = {
    "person": [("P569", 0), ("P27", 0)],
    "city": [("P19", 2), ("P20", 2), ("P159", 2)],
    "company": [("P178", 2), ("P176", 2), ("P749", 2), ("P355", 2), ("P159", 0)],
    "university": [("P69", 2)],
    "team": [("P54", 2)],
    "party": [("P102", 2)],
    "album": [("P264", 0)],
    "film": [("P57", 0)],
    "book": [("P50", 0)],
    "game": [("P400", 0)],
    "award": [("P166", 2)],
    "label": [("P264", 2)],
    "band": [("P175", 2)],
    "broadcaster": [("P449", 2)],
    "event": [("P710", 0)],
    "league": [("P118", 2)],
    "platform": [("P400", 2)],
    "product": [("P176", 0)],
    "show": [("P449", 0)],
    "software": [("P178", 0)],
    "song": [("P676", 0), ("P86", 0)],
}
"""More names for a kind of slot: the subjects (0) or objects (2) of DocRED relations."""
_SURNAME_MENTION = 0.6
_FAMILY = re.compile(r" P(22|25|26|40|3373) ")


class Filler:
    def __init__(self, documents: Sequence[Example], rng: random.Random) -> None:
        self._rng = rng
        self._padding = nameless_sentences(documents)
        kinds = json.loads((_FOLDER / "names.json").read_bytes())
        kinds["person"] = {"type": "PER", "names": kinds["man"]["names"] + kinds["woman"]["names"]}
        self._types = {kind: entry["type"] for kind, entry in kinds.items()}
        self._types |= dict.fromkeys(_TIMES, "TIME") | dict.fromkeys(_NUMBERS, "NUM")
        self._names = {kind: entry["names"] for kind, entry in kinds.items()}
        self._more = {}
        for kind, roles in _FROM_DOCRED.items():
            ends = (
                d.entities[(t.subject, 0, t.object)[role]]
                for d in documents
                for t in d.labels
                for r, role in roles
                if t.relation == r
            )
            names = {
                e.name
                for e in ends
                if e.type == self._types[kind] and re.fullmatch(r"[A-Z][\w .&'-]{2,40}", e.name)
            }
            self._more[kind] = sorted(name for name in names if kind != "person" or name.count(" ") in (1, 2))

    def sentences(self, n_rounds: int) -> Iterator[Example]:
        """Each template alone."""
        for template in (_templates("*.txt") + _templates("news_*.txt")) * n_rounds:
            yield self._fill([template])

    def stories(self, n_stories: int) -> Iterator[Example]:
        """Several templates in a row: as in news, most names of a text have nothing to do with each other."""
        templates = _templates("*.txt") + _templates("news*.txt") * 3 + _templates("contrasts.txt")
        for _ in range(n_stories):
            chosen = self._rng.sample(templates, self._rng.randint(2, 6))
            # The same wording twice shows that each name goes with its own partner.
            yield self._fill(
                [one for template in chosen for one in [template] * self._rng.choice([1, 1, 1, 2])]
            )

    def articles(self, n_articles: int) -> Iterator[Example]:
        for template in articles(_templates("*.txt"), self._padding, n_articles, self._rng):
            yield self._fill([template])

    def _draw(self, kind: str) -> str:
        rng = self._rng
        day, month, year = (
            rng.randint(1, 28),
            rng.choice(calendar.month_name[1:]),
            rng.randint(rng.choice([1780, 1950]), 2026),
        )
        if kind in _TIMES + _NUMBERS:
            amount = rng.choice([str(rng.randint(2, 99)), f"{rng.uniform(1, 40):.1f}"])
            return rng.choice(
                {
                    "date": [f"{day} {month} {year}", f"{month} {day}, {year}"],
                    "year": [str(year)],
                    "monthyear": [f"{month} {year}"],
                    "weekday": list(calendar.day_name),
                    "month": [month],
                    "number": [str(rng.randint(2, 99)), f"{rng.randint(2, 90) * 100:,}"],
                    "money": [rng.choice("$£€") + amount + rng.choice([" million", " billion", "m", "bn"])],
                    "percent": [f"{amount}%", f"{amount} percent"],
                }[kind]
            )
        name: str = rng.choice(
            self._more[kind] if kind in self._more and rng.random() < 0.5 else self._names[kind]
        )
        if kind in ("man", "woman"):
            return f"{name.split()[0]} {self._draw('person').split()[-1]}"
        if kind == "company" and rng.random() < 0.15:  # Many companies bear a surname.
            return self._draw("person").split()[-1] + rng.choice(
                ["", "", " Group", " Inc.", " Ltd", " Systems"]
            )
        return name

    def _fill(self, templates: list[str]) -> Example:
        text, labels = "", []
        entities: list[tuple[str, str, list[Span]]] = []
        for template in templates:
            wording, _, facts = template.partition("|")
            text = _continued(text, wording, self._rng)
            start, slots = len(text), self._cast(wording, entities)
            if ".last" not in wording and self._rng.random() < (0.5 if _FAMILY.search(facts) else 0.06):
                _share_surname(entities, [i for i in slots.values() if self._types[entities[i][1]] == "PER"])
            position = 0
            for match in _SLOT.finditer(wording):
                text += wording[position : match.start()]
                name, kind, spans = entities[slots[match[1]]]
                is_unique = sum(other.endswith(name.split()[-1]) for other, _, _ in entities) == 1
                is_known = self._types[kind] == "PER" and is_unique and spans and spans[0][0] < start
                name = (
                    name.split()[-1]
                    if match[3] or (is_known and self._rng.random() < _SURNAME_MENTION)
                    else name
                )
                if re.search(r"\b[Aa]n? $", text):
                    text = text.rstrip("n ") + ("n " if re.match("[AEIO]", name) else " ")
                spans.append((len(text), len(text) + len(name)))
                text += name
                position = match.end() + (name.endswith(".") and wording[match.end() :].startswith("."))
            text = (text + wording[position:]).rstrip()
            for subject, relation, object_ in (fact.split() for fact in facts.split(";") if fact.strip()):
                labels.append(Label(slots[subject], relation, slots[object_], evidence=((start, len(text)),)))
        found = [entity_at(text, self._types[kind], spans) for _, kind, spans in entities]
        return Example(text, found, with_mirrors(labels), coverage={"P1001": 0.3})

    def _cast(self, wording: str, entities: list[tuple[str, str, list[Span]]]) -> dict[str, int]:
        """Give each slot an entity: a new one, or now and then a person or company of an earlier sentence."""
        slots: dict[str, int] = {}
        for slot, kind in sorted({(match[1], match[2]) for match in _SLOT.finditer(wording)}):
            earlier = [i for i, e in enumerate(entities) if e[1] == kind and e[2] and i not in slots.values()]
            if earlier and kind in ("person", "man", "woman", "company") and self._rng.random() < 0.35:
                slots[slot] = self._rng.choice(earlier)
                continue
            for _ in range(50):
                name = self._draw(kind)
                if all(name != entity[0] for entity in entities):
                    break
            slots[slot] = len(entities)
            entities.append((name, kind, []))
        for kind in ("year", "date"):  # Lifespans run forwards.
            numbers = [i for i in slots.values() if entities[i][1] == kind]
            for i, entity in zip(
                numbers, sorted((entities[i] for i in numbers), key=lambda e: e[0][-4:]), strict=True
            ):
                entities[i] = entity
        return slots


def _continued(text: str, wording: str, rng: random.Random) -> str:
    """The text, ready for the wording to follow as a new sentence or as a further clause."""
    if wording.startswith("{") and re.search(r"[a-z]{4}\.$", text) and rng.random() < 0.4:
        return text[:-1] + rng.choice([", and ", ", while ", ", but ", "; ", " and ", ", although ", ", as "])
    return text and text + rng.choice([" ", "\n\n"])


def _share_surname(entities: list[tuple[str, str, list[Span]]], people: list[int]) -> None:
    """Relatives have one surname and are still several people."""
    for i in people[1:]:
        name, kind, spans = entities[i]
        shared = f"{name.split()[0]} {entities[people[0]][0].split()[-1]}"
        if not spans and all(shared != entity[0] for entity in entities):
            entities[i] = (shared, kind, spans)


def _templates(pattern: str) -> list[str]:
    lines = (
        line.strip()
        for path in sorted(_FOLDER.glob(pattern))
        for line in path.read_text("utf-8").splitlines()
    )
    return [line for line in lines if line and not line.startswith("#")]
