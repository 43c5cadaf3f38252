"""Templates of the long, thin stretches that DocRED lacks: few names, and a subject known only as "she"."""

import random
import re
from collections.abc import Iterator, Sequence

from kg_pipeline.models.data.examples import Example
from recipes.bundled.crops import sentence_spans

_SUBJECTS = {"man": ("He", "person|man"), "woman": ("She", "person|woman"), "company": ("It", "company")}
_ORNAMENTS = "😀🎉👍🔥✅★•→"


def nameless_sentences(documents: Sequence[Example]) -> list[str]:
    found = []
    for document in documents:
        starts = [start for entity in document.entities for start, _ in entity.spans]
        for a, b in sentence_spans(document.text):
            sentence = document.text[a:b].strip()
            if re.fullmatch(r"[A-Z][a-z ,'-]{20,200}\.", sentence) and not any(
                a <= start < b for start in starts
            ):
                found.append(sentence)
    return found


def articles(
    templates: Sequence[str], padding: Sequence[str], count: int, rng: random.Random
) -> Iterator[str]:
    """Half are about one subject, named at the top. The others are any template, lost among nameless text."""
    by_subject = {
        subject: [
            t
            for t in templates
            if (m := re.match(rf"\{{({kinds})\}} [a-z]", t)) and len(re.findall(rf"\{{{m[1]}[}}.]", t)) == 1
        ]
        for subject, (_, kinds) in _SUBJECTS.items()
    }

    def pad() -> str:
        """Boilerplate repeats itself."""
        choices = rng.sample(padding, rng.choice([1, 2, 12, 12]))
        return " ".join(rng.choices(choices, k=rng.randint(0, 12))) + rng.choice([" ", "\n\n"])

    for _ in range(count):
        if rng.random() < 0.5:
            wording, _, facts = rng.choice(templates).partition("|")
            ornament = f"{rng.choice(_ORNAMENTS)} " * (rng.random() < 0.3)
            yield f"{pad() * rng.randint(0, 1)}{ornament}{wording}{pad()}|{facts}"
            continue
        subject = rng.choice(["man", "woman", "woman", "man", "company"])
        text, all_facts = f"{{{subject}}}\n\n", []
        for number in range(1, rng.choice([2, 2, 3])):
            # Each template gets slots of its own, but for the first, which becomes the subject.
            wording, _, facts = rng.choice(by_subject[subject]).partition("|")
            first, _, rest = wording[1:].partition("}")
            text += pad() + _SUBJECTS[subject][0] + re.sub(r"\{([a-z]+\d?)", rf"{{\g<1>9{number}", rest)
            slots = {
                slot: subject if slot == first else f"{slot}9{number}"
                for slot in re.findall(r"[a-z]+\d?", facts)
            }
            all_facts += [
                " ".join(slots.get(word, word) for word in fact.split()) for fact in facts.split(";")
            ]
        yield f"{text}{pad() * (rng.random() < 0.3)}| {'; '.join(all_facts)}"
