"""JSON Lines, JSON arrays and single JSON objects, told apart by content."""

import json
import re
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from itertools import chain
from typing import Any

from kg_pipeline.transforms.read import columns, decoding, limits
from kg_pipeline.transforms.read.grid import with_sample
from kg_pipeline.transforms.read.records import Fields, Item, Reason, Refusal
from kg_pipeline.transforms.read.source import Source

type _Entry = tuple[str, Any]
"""A position, and the value there or the refusal of it."""

_DECODER = json.JSONDecoder(strict=False)
_SPANS_LINES = re.compile(
    r'\s*(?:(?://|#|```).*\s+)*(\[\s*[{"\]]|\{\s*[\r\n]\s*"|\{[^\r\n]*[,\[][ \t]*[\r\n]+[ \t]+["{])'
)
_BETWEEN_VALUES = re.compile(r"(?:[\s,\[\]\ufeff]+|(?://|#|```)[^\n\[\]]*\n|```\Z)*+")
_TOO_DEEP = "Its JSON is nested too deeply."
_fold = lru_cache(4096)(columns.fold)


def read(source: Source) -> Iterator[Item]:
    pieces = decoding.decode(source.blocks())
    head = next(pieces)
    parse = _values if _SPANS_LINES.match(head) else _lines
    sample, entries = with_sample(_unwrap(parse(chain([head], pieces)), source.fields))
    objects = [_flatten(value) for _, value in sample if isinstance(value, dict)]
    keys: list[str | None] = []
    for position, value in entries:
        if isinstance(value, Refusal):
            yield value.at(source.name, position)
        elif not isinstance(value, dict):
            yield Refusal(Reason.BROKEN, "It is not a JSON object.").at(source.name, position)
        else:
            flat = _flatten(value)
            keys = keys or _choose(objects or [flat], source.fields)
            row = [_look_up(flat, key) for key in keys]
            yield columns.to_record(source.name, position, row, columns.Columns(0, 1, 2))


def _choose(objects: list[dict[str, Any]], fields: Fields) -> list[str | None]:
    """The keys of the text, the id and the title. Records may spell one key in different ways."""
    spellings: dict[str, list[str]] = {}
    for flat in objects:
        for key in flat:
            known = spellings.setdefault(_fold(key), [key])
            if key not in known and known[0] in flat:
                known.append(key)
    names = list(chain.from_iterable(spellings.values()))
    sample = [[flat.get(name) for name in names] for flat in objects]
    return [None if index is None else names[index] for index in columns.choose(names, sample, fields)]


def _look_up(flat: dict[str, Any], key: str | None) -> Any:
    if key is None:
        return None
    if key in flat:
        return flat[key]
    return next((value for name, value in flat.items() if _fold(name) == _fold(key)), None)


def _flatten(value: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Name nested fields as `metadata.title`."""
    flat = {}
    for key, field in value.items():
        flat[prefix + key] = field
        if isinstance(field, dict) and prefix.count(".") < 4:
            flat |= _flatten(field, f"{prefix}{key}.")
    return flat


def _unwrap(entries: Iterator[_Entry], fields: Fields) -> Iterator[_Entry]:
    """Open envelopes such as {"count": 2, "articles": [{…}, {…}]}."""
    wanted = {_fold(fields.text.partition(".")[0])} if fields.text else columns.TEXT_NAMES
    first, entries = with_sample(entries)
    may_be_table = len(first) == 1 and "." not in (fields.text or "")
    surely_text = wanted if fields.text else columns.SURE_TEXT_NAMES
    for position, value in entries:
        if isinstance(value, dict) and (
            items := _enclosed(value, wanted, surely_text)
            or (_table_rows(value, wanted) if may_be_table else [])
        ):
            yield from ((f"{position}, item {n}", item) for n, item in enumerate(items, 1))
        else:
            yield position, value


def _enclosed(value: dict[str, Any], wanted: Set[str], surely_text: Set[str]) -> list[Any]:
    """The one list of records in an object that has no text of its own to rival theirs."""
    if any(_fold(key) in surely_text and not _holds_objects(field) for key, field in value.items()):
        return []
    fields = _flatten(value).values()
    lists = [field for field in fields if _holds_objects(field) and wanted & set(map(_fold, field[0]))]
    if len(lists) != 1:
        return []
    items = (item for item in lists[0] if isinstance(item, dict))
    n_enclosed = sum(len(str(field)) for item in items for key, field in item.items() if _fold(key) in wanted)
    is_envelope = all(len(field) < n_enclosed for field in fields if isinstance(field, str))
    return lists[0] if is_envelope else []


def _table_rows(value: dict[str, Any], wanted: Set[str]) -> list[Any]:
    """The rows of a table that is a file's only object, by column or by row, as pandas saves one."""
    fields = list(value.values())
    has_text = not wanted.isdisjoint(map(_fold, value))
    if all(isinstance(field, dict) for field in fields):
        # A lone {"text": {"en": "…"}} is a record with a nested field.
        has_columns = has_text and (len(fields) > 1 or all(map(str.isdecimal, fields[0])))
        if has_columns and all(field.keys() == fields[0].keys() for field in fields):
            return [{name: value[name][row] for name in value} for row in fields[0]]
        if len(fields) > 1 and all(not wanted.isdisjoint(map(_fold, field)) for field in fields):
            return fields
    # A lone list is the paragraphs of one text.
    elif has_text and len(fields) > 1 and all(_is_as_long(field, fields[0]) for field in fields):
        return [dict(zip(value, row, strict=True)) for row in zip(*fields, strict=True)]
    return []


def _is_as_long(field: Any, first: Any) -> bool:
    return isinstance(field, list) and len(field) == len(first)


def _holds_objects(field: Any) -> bool:
    return isinstance(field, list) and bool(field) and isinstance(field[0], dict)


def _lines(pieces: Iterable[str]) -> Iterator[_Entry]:
    for number, line in enumerate(decoding.lines(pieces), 1):
        if len(line) > limits.MAX_RECORD_SIZE:
            yield f"line {number}", limits.too_large(limits.MAX_RECORD_SIZE, "characters")
        elif content := line.strip("\ufeff\x1a\n\t ,"):
            yield f"line {number}", _parse_line(content, is_ended=line.endswith("\n"))


def _shallow(value: Any, n_chars: int) -> Any:
    """Raise RecursionError past the limit. The decoder's own limit depends on the size of the stack."""
    level = [value] if n_chars > 2 * limits.MAX_MARKUP_DEPTH else []
    for _ in range(limits.MAX_MARKUP_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, (dict, list))]):
            return value
        level = [item for outer in nested for item in (outer.values() if isinstance(outer, dict) else outer)]
    raise RecursionError


def _parse_line(line: str, *, is_ended: bool) -> Any:
    try:
        return _shallow(_DECODER.decode(line), len(line))
    except RecursionError:
        return Refusal(Reason.TOO_LARGE, _TOO_DEEP)
    except ValueError as error:
        if not is_ended and line.startswith("{") and not line.endswith("}"):
            raise EOFError from error
        cause = (
            f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        return Refusal(Reason.BROKEN, f"It is not valid JSON: {cause}.")


def _values(pieces: Iterator[str]) -> Iterator[_Entry]:
    """Stream the items of arrays, and objects that follow one another."""
    buffer, start, number, n_open = "", 0, 0, 0
    fault: Exception | None = None
    is_all = False
    while True:
        gap = _BETWEEN_VALUES.match(buffer, start)
        assert gap
        start, n_open = gap.end(), n_open + gap[0].count("[") - gap[0].count("]")
        try:
            value, end = _DECODER.raw_decode(buffer, start)
            value, start = _shallow(value, end - start), end
        except RecursionError:
            raise Refusal(Reason.OVER_LIMIT, _TOO_DEEP) from None
        except json.JSONDecodeError as error:
            wants_more = error.msg.startswith("Unterminated") or len(buffer) - error.pos < 10
            if not wants_more:
                raise Refusal(
                    Reason.UNREADABLE, f"Item {number + 1} is not valid JSON: {error.msg}."
                ) from None
            if is_all:
                if fault or n_open > 0 or start < len(buffer):
                    raise fault or EOFError from None
                return
            if len(buffer) - start > limits.MAX_RECORD_SIZE:
                raise Refusal(
                    Reason.OVER_LIMIT,
                    f"One JSON value has more than {limits.MAX_RECORD_SIZE:,} characters. Save it as JSONL.",
                ) from None
            # Doubling keeps the cost of parsing a long value again and again linear.
            more, size, is_all = [buffer[start:]], 0, True
            try:
                for piece in pieces:
                    more.append(piece)
                    if (size := size + len(piece)) > len(more[0]):
                        is_all = False
                        break
            except Exception as later:
                fault = later
            buffer, start = "".join(more), 0
        else:
            number += 1
            yield f"item {number}", {"text": value} if isinstance(value, str) else value
