"""The English Wikipedia templates that stand for words in a sentence. All others render as nothing."""

import re
from collections.abc import Callable
from functools import lru_cache

type Render = Callable[[list[str], dict[str, str]], str]
"""From a template's positional and named arguments, themselves rendered, to its text."""

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_RANGES = {"-": "–", "–": "–", "to": " to ", "to(-)": " to ", "and": " and ", "and(-)": " and ", "or": " or "}
_RANGES |= {"by": " by ", "x": " × ", "×": " × ", "+/-": " ± "}
_UNITS = {"mi": "miles", "ft": "feet", "in": "inches", "C": "°C", "F": "°F", "acre": "acres", "km2": "km²"}
_UNITS |= {"m2": "m²", "m3": "m³", "sqmi": "square miles", "sqft": "square feet", "cuft": "cubic feet"}
_UNITS |= {"sqkm": "km²", "nmi": "nautical miles", "LT": "long tons", "ST": "short tons", "t": "tonnes"}
_NUMBER = re.compile(r"[-−+]?[\d.,/+]+")


def _date(args: list[str], _: dict[str, str]) -> str:
    year, month, day = [*filter(None, args), "", "", ""][:3]
    if not year.isdecimal():
        return year
    if month.isdecimal():
        month = _MONTHS[int(month) - 1] if 1 <= int(month) <= 12 else ""
    return " ".join(filter(None, (day.lstrip("0") if month else "", month, year)))


def _quantity(args: list[str], _: dict[str, str]) -> str:
    """The value in the unit it was given in. The conversion would only be a second number."""
    text, rest = "".join(args[:1]), args[1:]
    while len(rest) > 2 and rest[0] in _RANGES:
        text, rest = text + _RANGES[rest[0]] + rest[1], rest[2:]
    while len(rest) > 2 and _NUMBER.fullmatch(rest[1]) and rest[2].isalpha():  # 6 ft 2 in
        text, rest = f"{text} {_UNITS.get(rest[0], rest[0])} {rest[1]}", rest[2:]
    return f"{text} {_UNITS.get(rest[0], rest[0])}" if rest else text


def _fraction(args: list[str], _: dict[str, str]) -> str:
    *whole, numerator, denominator = ["1"] * (2 - len(args)) + args
    return " ".join([*whole, f"{numerator}/{denominator}"])


def _quotation(args: list[str], named: dict[str, str]) -> str:
    return f"\n\n{named.get('text') or named.get('quote') or ''.join(args[:1])}\n\n"


def _form(pattern: str) -> Render:
    return lambda args, _: pattern.format(*args, "", "", "").rstrip() or pattern.format("", "", "")


_TEMPLATES: dict[str, Render] = {
    r"(birth|death|start|end|film|release)[ -](date|year)( and age)?|bda|dob|dda|dts|date": _date,
    r"convert|cvt": _quantity,
    r"as of": lambda args, named: (
        named.get("alt") or f"{'as' if 'lc' in named else 'As'} of {_date(args, {})}"
    ),
    r"oldstyledate(dy)?": _form("{0} {1}"),
    r"val": lambda args, named: " ".join(
        filter(None, (*args[:1], named.get("e") and f"× 10^{named['e']}", named.get("u") or named.get("ul")))
    ),
    r"s?frac": _fraction,
    r"e": _form("×10^{0}"),
    r"chem2?|linktext": lambda args, _: "".join(args),
    r"lang|rtl-lang|transl|translit|transliteration|script|resize|colou?r|sort": lambda args, named: (
        named.get("text") or "".join(args[-1:])
    ),
    r"langx": _form("{1}"),
    r"lang-[a-z-]+|nihongo|nowrap|nobr|no wrap|small|smaller|big|large|em|strong|sc|smallcaps|sup|sub|abbr"
    r"|tooltip|formatnum|format price|nts|ill|interlanguage link( multi)?|flag|flagu|flagcountry|math|mvar"
    r"|var|code|nq|vr|angbr|sic|not a typo|keypress|visible anchor|vanchor|marriage|rail ?gauge"
    r"|track gauge": _form("{0}"),
    r"sortname|ship": _form("{0} {1}"),
    **{prefix.lower(): _form(prefix + " {0}") for prefix in ("USS", "HMS", "HMAS", "SS", "RMS", "MV", "SMS")},
    r"circa|c\.": _form("c. {0}"),
    r"us\$|usd": _form("US${0}"),
    r"gbp": _form("£{0}"),
    r"euro?": _form("€{0}"),
    r"(block|c)?quote|quotation": _quotation,
    r"hlist|ubl|unbulleted list": lambda args, _: ", ".join(filter(None, args)),
    r"plainlist|flatlist|columns-list": lambda args, _: "".join(args[-1:]),
    r"nbsp|spaces?|thinsp": _form(" "),
    r"ndash|en dash|--": _form("–"),
    r"mdashb?|em dash": _form("—"),
    r"snds?|spnd|spaced (en |n)dash|dash": lambda *_: " – ",
    r"'|`": _form("'"),
    r"'s": _form("'s"),
    r"' \"": _form("'\""),
    r"-\"": _form('"'),
    r"=": _form("="),
}


@lru_cache(4096)
def find(name: str) -> Render | None:
    folded = " ".join(name.replace("_", " ").lower().split())
    return next((render for names, render in _TEMPLATES.items() if re.fullmatch(names, folded)), None)
