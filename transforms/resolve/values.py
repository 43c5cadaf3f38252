"""Read dates and numbers. What could be read in two ways is not read at all."""

import datetime
import re
from decimal import Decimal
from typing import NamedTuple

from text_to_num import text2num

_MONTHS = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
_MONTH_NUMBERS = {
    name.lower()[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)
}
_FILLER = re.compile(
    r"\b(?:the|of|on|in|year|a\.?d|c\.?e|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|(?<=\d)(?:st|nd|rd|th)\b"
)
_DATE_PART = re.compile(r"[^\s,./‐‑–-]+")
_ISO_MONTH = re.compile(r"\d{4}-\d\d")
_PERIOD = re.compile(
    r"(?<![\d,.])[12]\d{3}(?![\d,])(?!.*\b(?:hours|days|years)\b)|\d\s*B\.?C|(?:st|nd|rd|th)[\s-]+centur",
    re.I,
)
_NUMERIC_DATE = re.compile(r"\d\d?\s*[./-]\s*\d\d?\s*[./-]\s*\d+")
_NUMBER = re.compile(
    r"([-+]?(?:\d{1,3}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?)\s*(thousand|million|billion|bn|trillion)?"
)
_EXPONENTS = {None: 0, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_VAGUE = re.compile(r"^(?:hundred|thousand|\w+illion)|s$")


class Date(NamedTuple):
    value: str
    """YYYY, YYYY-MM or YYYY-MM-DD."""
    name: str


def parse_date(text: str) -> Date | None:
    """The year, month or day that a text names by itself, if there is exactly one."""
    match _DATE_PART.findall(_FILLER.sub(" ", text.lower())):
        case [year]:
            return _date(year)
        case [month, year] if month in _MONTH_NUMBERS and len(year) == 4:
            return _date(year, month)
        # "2004-05" may be a season.
        case [year, month] if _ISO_MONTH.fullmatch(text) and int(month) != (int(year) + 1) % 100:
            return _date(year, month)
        case [year, month, day] if len(year) == 4 and year.isdecimal():
            return _date(year, month, day)
        case [first, second, year] if len(year) == 4 or not (first + second).isdecimal():
            readings = {_date(year, first, second), _date(year, second, first)} - {None}
            return readings.pop() if len(readings) == 1 else None
    return None


def _date(year: str, month: str = "", day: str = "") -> Date | None:
    if len(year) not in (3, 4) or not year.isdecimal():
        return None
    try:
        date = datetime.date(int(year), _MONTH_NUMBERS.get(month) or int(month or 1), int(day or 1))
    except ValueError, OverflowError:
        return None
    n_parts = 1 + bool(month) + bool(day)
    parts = [str(date.day), _MONTHS[date.month - 1], str(date.year)]
    return Date(date.isoformat()[: 1 + 3 * n_parts], " ".join(parts[-n_parts:]))


def is_fixed_period(text: str) -> bool:
    """Whether a text that `parse_date` cannot read still means the same everywhere, as "the 1990s" does."""
    return bool(_PERIOD.search(text)) and not _NUMERIC_DATE.search(text)


def parse_number(text: str) -> str | None:
    """A number in digits or English words, as a decimal. None if it has a unit, or is not one number."""
    text = text.strip().lower().replace("−", "-")
    if match := _NUMBER.fullmatch(text):
        digits = format(Decimal(f"{match[1].replace(',', '')}e{_EXPONENTS[match[2]]}"), "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if not text[:1].isalpha() or _VAGUE.search(text):
        return None
    try:
        return str(text2num(text, "en"))
    except ValueError:
        return None
