"""`kg label`."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kg_pipeline.cli.options import INCOMPLETE, verbosity
from kg_pipeline.models.errors import KgError

if TYPE_CHECKING:
    from kg_pipeline.models.data.distant import KnownFact

_log = logging.getLogger(__name__)
_COLUMNS = {
    "subject": ("subject", "head", "source", "from"),
    "predicate": ("predicate", "relation", "relationship", "property"),
    "object": ("object", "tail", "target", "to"),
    "subject_type": ("subject_type", "head_type", "source_type"),
    "object_type": ("object_type", "tail_type", "target_type"),
}
_REQUIRED = ("subject", "predicate", "object")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--facts", required=True, metavar="TABLE", help="CSV or xlsx with subject, predicate and object."
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The JSONL file to write.",
)
@click.option("--text-field", metavar="NAME", help="The column that holds the documents' text.")
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
@verbosity
def label(inputs: tuple[str, ...], facts: str, output: Path, text_field: str | None, force: bool) -> None:
    """Make training data from documents and a table of known facts.

    A passage that names both ends of a fact is labelled with it.

    \b
    Example:
      kg label reports/ --facts facts.csv -o train.jsonl
    """
    from kg_pipeline.models.data.distant import Aligner
    from kg_pipeline.models.data.examples import Example
    from kg_pipeline.models.data.files import write_examples
    from kg_pipeline.transforms import storage
    from kg_pipeline.transforms.read import Fields, Reject, documents

    if not output.name.lower().endswith((".jsonl", ".json", ".jsonl.gz", ".json.gz")):
        raise click.BadParameter("give a file whose name ends in .jsonl or .jsonl.gz.", param_hint="-o")
    if output.exists() and not force:
        raise KgError(f"{output} exists. Choose another -o, or add --force.")
    aligner = Aligner(_read_facts(facts))
    if not aligner.facts:
        raise KgError(f"{facts} holds no fact. Give each row a subject, a predicate and an object.")
    rejects: Counter[str] = Counter()
    incomplete: list[Reject] = []

    def examples() -> Iterator[Example]:
        seen: set[str] = set()
        for document in documents(inputs, Fields(text=text_field)):
            if isinstance(document, Reject):
                rejects[document.reason] += 1
                if document.incomplete:
                    incomplete.append(document)
                continue
            for example in aligner.label(document.text):
                if example.text not in seen:
                    seen.add(example.text)
                    yield example
        if not aligner.found:
            raise KgError(
                f"No passage names both ends of a fact in {facts}. Write the names as the documents do."
            )

    with storage.explained(str(output)):
        count = write_examples(examples(), output)
    if rejects:
        _log.warning("Rejected: %s", ", ".join(f"{n:,} {reason}" for reason, n in rejects.most_common()))
    for reject in incomplete:
        _log.warning("%s was not read to its end. %s", reject.source, reject.detail)
    known, found = (Counter(fact.predicate for fact in facts) for facts in (aligner.facts, aligner.found))
    for predicate, n in sorted(known.items()):
        _log.info("%s: %d of %d facts found", predicate, found[predicate], n)
    _log.info("Wrote %d passages to %s\nNext: kg train %s -o model", count, output, shlex.quote(str(output)))
    if incomplete:
        raise SystemExit(INCOMPLETE)


def _read_facts(path: str) -> Iterator[KnownFact]:
    from kg_pipeline.models.data.distant import KnownFact
    from kg_pipeline.transforms.read import read_table
    from kg_pipeline.transforms.read.columns import fold

    table = read_table(path, expect=[name for role in _REQUIRED for name in _COLUMNS[role]])
    header = list(map(fold, table.header))
    columns = {
        role: header.index(name)
        for role, names in _COLUMNS.items()
        for name in reversed(names)
        if name in header
    }
    if missing := [role for role in _REQUIRED if role not in columns]:
        raise KgError(f'{path} has no column "{missing[0]}". Its columns are {", ".join(table.header)}.')
    # "Has plant in" and "has_plant_in" are one relation, spelt as it first was. So it is with types.
    predicates: dict[str, str] = {}
    types: dict[str, str] = {}
    for row in table.rows:
        fact = KnownFact(**{role: " ".join(row.cells[column].split()) for role, column in columns.items()})
        if all(fact[:3]):
            yield fact._replace(
                predicate=predicates.setdefault(fold(fact.predicate), fact.predicate),
                subject_type=types.setdefault(fold(fact.subject_type), fact.subject_type),
                object_type=types.setdefault(fold(fact.object_type), fact.object_type),
            )
        else:
            _log.warning("%s, line %d: a subject, predicate or object is missing.", path, row.line)
