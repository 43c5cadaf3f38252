"""Rows and columns as people lay them out: under a title, with gaps, or with no header."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Never

from kg_pipeline.transforms.read import columns
from kg_pipeline.transforms.read.records import Item, Reason, Refusal, Reject
from kg_pipeline.transforms.read.source import Source


class Row(NamedTuple):
    line: int
    cells: list[str]


def with_sample[T](items: Iterable[T]) -> tuple[list[T], Iterator[T]]:
    """The first items, and then all of them. A fault among the first is raised in its turn."""
    rest = iter(items)
    sample: list[T] = []
    try:
        for item in rest:
            sample.append(item)
            if len(sample) == columns.SAMPLE_ROWS:
                break
    except Exception as fault:
        rest = _raising(fault)
    return sample, chain(sample, rest)


def _raising(fault: Exception) -> Iterator[Never]:
    yield from ()
    raise fault


def tidy(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    """Strip the cells, and leave out empty rows."""
    for line, cells in rows:
        if any(stripped := [cell.replace("\0", " ").strip() for cell in cells]):
            yield Row(line, stripped)


def find_header(sample: Sequence[Row], names: Collection[str]) -> Row:
    """The row with the most of these folded names, or else the first that is as wide as the table."""

    def width(row: Row) -> int:
        return sum(map(bool, row.cells))

    def n_names(row: Row) -> int:
        return sum(len(cell) < 200 and columns.fold(cell) in names for cell in row.cells)

    first_full = max(sample, key=width)
    # Notes above a table fill one or two cells. Below a wider row, a cell that says "text" is data.
    above = sample if width(first_full) <= 2 else sample[: sample.index(first_full) + 1]
    best = max(above, key=lambda row: (n_names(row), width(row)))
    return best if n_names(best) else first_full


def records(source: Source, rows: Iterable[Row], unit: str) -> Iterator[Item]:
    """A record for each row below the header. `unit` begins each position, as in "line 7"."""
    sample, rows = with_sample(rows)
    if not sample:
        next(rows, None)  # Raises the fault, if one came before any row.
        return
    header = _header(sample, source)
    chosen = columns.choose(
        header.cells, [row.cells for row in sample if row.line > header.line], source.fields
    )
    for line, cells in rows:
        if line <= header.line or (header.line and cells == header.cells):
            continue
        if any(cells[len(header.cells) :]):
            detail = f"It has {len(cells)} cells and the header has {len(header.cells)}. Check its quotes."
            yield Reject(source.name, f"{unit} {line}", Reason.BROKEN, detail)
        else:
            yield columns.to_record(source.name, f"{unit} {line}", cells, chosen)


def _header(sample: Sequence[Row], source: Source) -> Row:
    chosen = {columns.fold(name) for name in source.fields if name and not name.isdecimal()}
    names = columns.USUAL_NAMES | chosen
    header = find_header(sample, names)
    is_known = not names.isdisjoint(map(columns.fold, header.cells))
    if (source.fields.text or "").isdecimal() and not (is_known and source.fields.text in header.cells):
        numbers = [str(n + 1) for n in range(max(len(row.cells) for row in sample))]
        return Row(header.line if is_known else 0, numbers)
    longest = max(header.cells, key=len)
    if not is_known and len(longest.split()) > 4:
        raise Refusal(
            Reason.UNKNOWN_FIELD,
            f"It has no header row. Add one, or choose among its {len(header.cells)} columns by number, "
            f"as in --text-field {header.cells.index(longest) + 1}.",
        )
    return header
