"""Time `kg label`, `kg evaluate` and the Python API on a small and a large input, and compare models.

    python -m benchmarks.interfaces articles.jsonl.gz labelled.json --model smhsa-model

The facts for `kg label` are those of the labelled file. Each command is timed whole, start-up included. The
API runs on one core, with the bundled model and then with each one given.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import torch

import kg_pipeline as kg
from benchmarks.commands import seconds
from benchmarks.speed import sample
from kg_pipeline.models.data.files import read_examples, write_examples
from recipes.papers.unlabel import unlabel

_SENTENCE = "Grace Hopper joined Remington Rand in Philadelphia."


def time_commands(corpus: str, labelled: Path, scratch: Path) -> None:
    examples = read_examples(labelled)
    unlabel(labelled, scratch)
    for n_words in (1000, 2_000_000):
        texts = [examples[0].text, *(document.text for document in sample(corpus, n_words))]
        path = scratch / "corpus.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        taken = seconds("label", path, "--facts", scratch / "facts.csv", "-o", scratch / f"{n_words}.jsonl")
        print(f"kg label, {sum(len(text.split()) for text in texts):,} words: {taken:.1f} s")
    for part in (examples[:5], examples):
        write_examples(part, scratch / "part.jsonl")
        n_words = sum(len(example.text.split()) for example in part)
        print(f"kg evaluate, {n_words:,} words: {seconds('evaluate', scratch / 'part.jsonl'):.1f} s")


def time_api(name: str | None, texts: list[str]) -> None:
    model = kg.load_model(name, "cpu")
    taken = []
    for inputs in ([_SENTENCE], [_SENTENCE] * 50, texts):  # The first call compiles the kernels.
        start = time.perf_counter()
        for text in inputs:
            model.extract(text)
        taken.append(time.perf_counter() - start)
    rate = sum(len(text.split()) for text in texts) / taken[2]
    print(f"API, {name or 'bundled'}: {taken[1] / 50 * 1000:.1f} ms a sentence, {rate:,.0f} words a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--model", action="append", default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(options.corpus, options.labelled, Path(scratch))
    torch.set_num_threads(1)
    texts = [document.text for document in sample(options.corpus, 15_000)]
    for name in [None, *options.model]:
        time_api(name, texts)


if __name__ == "__main__":
    main()
