"""Take labelled data apart into its texts and a table of its facts, as `kg label` wants them."""

import argparse
import csv
import json
from pathlib import Path

from kg_pipeline.models.data.files import read_examples


def unlabel(data: Path, output: Path) -> None:
    examples = read_examples(data)
    facts = {
        (example.entities[label.subject].name, label.relation, example.entities[label.object].name)
        for example in examples
        for label in example.labels
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / "texts.jsonl").write_text("".join(json.dumps({"text": e.text}) + "\n" for e in examples))
    with (output / "facts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("subject", "predicate", "object"), *sorted(facts)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    unlabel(**vars(parser.parse_args()))
