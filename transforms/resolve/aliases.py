"""The user's alias file, which forces joins and splits and attaches their own ids."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.models.errors import KgError
from kg_pipeline.models.schema import Schema
from kg_pipeline.transforms.resolve.names import FORCED, Rank, Reading, readers
from kg_pipeline.transforms.resolve.regions import gazetteer
from kg_pipeline.transforms.resolve.spelling import spelling

logger = logging.getLogger(__name__)

_COLUMNS = {
    **dict.fromkeys(("name", "canonical", "canonical_name"), "name"),
    **dict.fromkeys(("alias", "aliases"), "alias"),
    **dict.fromkeys(("id", "external_id"), "id"),
    "type": "type",
    "document": "document",
}


class Entry(NamedTuple):
    """One row: names to be read as one of the user's entities. An empty type or document means any."""

    line: int
    name: str
    aliases: tuple[str, ...]
    id: str
    type: str
    document: str


@dataclass(frozen=True)
class Aliases:
    path: str
    entries: tuple[Entry, ...]

    def report_unmatched(self, entities: Iterable[pa.RecordBatch]) -> None:
        """Say which rows made none of a graph's entities, given their `name` and `external_id`."""
        listed = pa.array([entry.name for entry in self.entries], pa.string())
        names, ids = set(), set()
        for batch in entities:
            for row in batch.filter(pc.is_in(batch["name"], listed)).to_pylist():
                names.add(_spelt(row["name"]))
                ids.add(row["external_id"])
        unmatched = [e for e in self.entries if (e.id not in ids if e.id else _spelt(e.name) not in names)]
        if unmatched:
            logger.info(
                '%s: %d of %d rows match nothing in the documents, the first on line %d ("%s").',
                self.path,
                len(unmatched),
                len(self.entries),
                unmatched[0].line,
                unmatched[0].name,
            )


def load_aliases(path: str) -> Aliases:
    """Read a table with the column `name`, and any of `alias`, `id`, `type` and `document`."""
    from kg_pipeline.transforms.read import read_table
    from kg_pipeline.transforms.read.columns import fold

    table = read_table(path, expect=_COLUMNS)
    columns = [_COLUMNS.get(re.sub(r"(?<=^alias)_?\d+$", "", fold(name))) for name in table.header]
    if "name" not in columns or not {"alias", "id"} & set(columns):
        raise KgError(
            f"{path} has the columns {', '.join(table.header)}. An alias file needs a header row "
            'with "name", and with "alias", "id" or both.'
        )
    if columns.count("name") > 1:
        raise KgError(f'{path} has two columns for the name. Call the one with the other names "alias".')
    if unused := [name for name, column in zip(table.header, columns, strict=True) if name and not column]:
        logger.info(
            "%s: ignoring %s. The columns are name, alias, id, type and document.", path, ", ".join(unused)
        )
    entries = []
    for row in table.rows:
        pairs = list(zip(columns, row.cells, strict=False))
        cells: dict[str | None, str] = defaultdict(str, pairs)
        if not cells["name"]:
            raise KgError(f"{path}, line {row.line}: the name is empty. Give the entity's name on every row.")
        aliases = (
            alias.strip() for column, cell in pairs if column == "alias" for alias in re.split("[|;]", cell)
        )
        entries.append(
            Entry(
                row.line,
                cells["name"],
                tuple(filter(None, aliases)),
                cells["id"],
                cells["type"],
                cells["document"],
            )
        )
    return Aliases(path, tuple(entries))


class Rules:
    """An alias file, checked against a schema and indexed."""

    def __init__(self, aliases: Aliases, schema: Schema) -> None:
        self._path = aliases.path
        self._exact: dict[tuple[str, int, str], tuple[Reading, int]] = {}
        variants: dict[tuple[str, int], set[Reading]] = defaultdict(set)
        types = [entity_type.name for entity_type in schema.entity_types]
        read = readers(schema)
        for entry, reading in zip(aliases.entries, self._entities(aliases.entries), strict=True):
            for type_ in self._types(entry, types):
                for name in (entry.name, *entry.aliases):
                    self._add((_spelt(name), type_, entry.document.casefold()), name, reading, entry.line)
                    plain = read[type_](name)
                    # A rule for "Paris, Texas" or "Swedish" says nothing of Paris or Sweden.
                    if not (
                        entry.document or plain.context.broad or _spelt(name) in gazetteer().nationalities
                    ):
                        variants[plain.key, type_].add(reading)
        self._variants = {key: readings.pop() for key, readings in variants.items() if len(readings) == 1}
        self.documents = sorted({document for _, _, document in self._exact} - {""})
        """The titles and ids, case-folded, that have rules of their own."""

    def find(self, names: list[str], type_: int, document: str = "") -> Reading | None:
        """The user's entity for the first of the names that is listed, for one document or for all."""
        for name in names:
            if found := self._exact.get((_spelt(name), type_, document)):
                return found[0]
        return None

    def find_variant(self, reading: Reading, type_: int) -> Reading | None:
        """The user's entity, if there is just one, with a name that this one would have joined anyway."""
        return None if reading.qualifier else self._variants.get((reading.key, type_))

    def _entities(self, entries: tuple[Entry, ...]) -> list[Reading]:
        """Rows are one entity if they share an id or, where they have none, a name."""
        ids: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            ids[_spelt(entry.name)].update(filter(None, [entry.id]))
        entities: dict[str, Reading] = {}
        found = []
        for entry in entries:
            known = {entry.id} if entry.id else ids[_spelt(entry.name)]
            if len(known) > 1:
                raise KgError(
                    f'{self._path}, line {entry.line}: "{entry.name}" has several ids. Give this row one.'
                )
            id_ = min(known, default=None)
            key = f"{FORCED}id:{id_}" if id_ else f"{FORCED}name:{_spelt(entry.name)}"
            found.append(entities.setdefault(key, Reading(key, entry.name, Rank.FIXED, external_id=id_)))
        return found

    def _types(self, entry: Entry, types: list[str]) -> list[int]:
        found = [index for index, name in enumerate(types) if entry.type.casefold() in ("", name.casefold())]
        if not found:
            raise KgError(
                f'{self._path}, line {entry.line}: the model has no type "{entry.type}". '
                f"Use one of {', '.join(types)}, or leave the cell empty."
            )
        return found

    def _add(self, scope: tuple[str, int, str], name: str, reading: Reading, line: int) -> None:
        other, other_line = self._exact.setdefault(scope, (reading, line))
        if other.key != reading.key:
            raise KgError(
                f'{self._path}, line {line}: "{name}" already names another entity on line {other_line}. '
                "Remove one, or tell them apart with a type or document column."
            )


def _spelt(name: str) -> str:
    return spelling(name) or name
