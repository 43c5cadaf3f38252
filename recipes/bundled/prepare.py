"""Write the fully and partly labelled files that the teacher and the bundled model train on."""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from kg_pipeline.models.data.examples import Example
from kg_pipeline.models.data.files import read_examples, write_examples
from recipes.bundled import completion, written
from recipes.bundled.crops import crops
from recipes.bundled.templates import Filler

_N_VALIDATION = 100
_WRITTEN_HELD_OUT = 10
"""One in this many."""


def _aligned(sparse: Example, full: Example) -> Example:
    """The sparse labels on the full document's entities, which Re-DocRED sometimes numbers otherwise."""
    owners = {span: i for i, entity in enumerate(full.entities) for span in entity.spans}
    numbers = [owners.get(entity.spans[0]) for entity in sparse.entities]
    ends = ((label, numbers[label.subject], numbers[label.object]) for label in sparse.labels)
    return replace(
        full, labels=[t._replace(subject=a, object=b) for t, a, b in ends if a is not None and b is not None]
    )


def prepare(labelled: Path, output: Path) -> None:
    rng = random.Random(0)
    full = read_examples(labelled / "redocred/dev.json.gz")
    rng.shuffle(full)
    validation, anchors = full[:_N_VALIDATION], full[_N_VALIDATION:]
    titles = {example.title for example in full}
    train = [e for e in read_examples(labelled / "docred/train_annotated.json.gz") if e.title not in titles]
    sparse = {e.title: e for e in read_examples(labelled / "docred/dev_of_redocred_dev.json.gz")}

    pairs = [(_aligned(sparse[e.title], e), e) for e in anchors if e.title in sparse]
    rules = completion.mine(pairs)
    coverage = completion.coverage(pairs, rules)
    completed = [replace(completion.complete(example, rules), coverage=coverage) for example in train]
    filler = Filler(train, rng)
    invented = [example for path in written.FILES for example in written.documents(path)]
    files = {
        "validation": validation,
        "redocred": anchors,
        "docred": completed,
        "written_validation": invented[::_WRITTEN_HELD_OUT],
        "written": [example for i, example in enumerate(invented) if i % _WRITTEN_HELD_OUT],
        "crops": [crop for e in completed + anchors * 2 for crop in crops(e, 4, rng)],
        "sentences": filler.sentences(12),
        "stories": [*filler.stories(6000), *filler.articles(4000)],
    }
    print(f"{sum(map(len, rules.values()))} rules bring DocRED's coverage to {coverage['*']:.0%}")
    for name, examples in files.items():
        print(f"{name}: {write_examples(examples, output / f'{name}.jsonl'):,} examples")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="the folder that holds docred/ and redocred/")
    parser.add_argument("output", type=Path)
    prepare(**vars(parser.parse_args()))
