"""What a name says about identity by itself, for each kind of entity."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from kg_pipeline.models.schema import Schema
from kg_pipeline.transforms.resolve import values
from kg_pipeline.transforms.resolve.regions import Context, Region, gazetteer
from kg_pipeline.transforms.resolve.spelling import run_together, word_set, words_of

LOCAL = "?"
"""Starts the key of a name that means something else in each document: "Smith", "last year"."""
FORCED = "="
"""Starts the key of an entity in the user's alias file."""

_HONORIFICS = word_set(
    "mr ms miss dr prof professor sir dame lord baron baroness rev reverend father bishop archbishop "
    "cardinal president vice prime minister chancellor senator sen governor gov mayor judge justice "
    "general gen colonel col captain capt lieutenant lt sergeant sgt admiral king emperor sheikh"
)
_WIVES = frozenset(("mrs", "lady", "madame"))
_REGNAL = frozenset(("queen", "prince", "princess", "pope"))
_TITLES = _HONORIFICS | _WIVES | _REGNAL
_LETTERS_AFTER = word_set("PhD MD MP MEP QC KC OBE MBE CBE KBE FRS Esq")
_PARTICLES = word_set("van von der den de del della di da dos du la le bin ibn")
_LEGAL_FORMS = word_set("inc incorporated corp ltd llc llp plc gmbh pty pte pvt sdn bhd oyj fc")
_COMPANY_WORDS = _LEGAL_FORMS | word_set(
    "corporation company co limited ag sa nv bv ab asa as oy spa srl se lp kk kg afc"
)
_MINOR_WORDS = word_set("the of for and on in at to de")
_COUNTRY_INITIALS = {"us": ("united", "states"), "uk": ("united", "kingdom")}
_QUALIFIED = re.compile(r"(.+?)\s*\(([^()]+)\)")


class Rank(IntEnum):
    """An entity takes its name from the highest rank that it has."""

    ODD = 0
    """All in capitals or all in lower case."""
    PLAIN = 1
    PAGE = 2
    FIXED = 3
    """A country, a date, a number or an entry of the alias file."""


class Reading(NamedTuple):
    """Names with the same key and qualifier are one entity, unless their types or contexts differ."""

    key: str
    name: str
    rank: int = Rank.PLAIN
    short: str = ""
    """The key of the surname or the initials that may stand for it."""
    firm: bool = False
    """Whether the name proves its type, as a country's or "Norvik Inc." does."""
    qualifier: str = ""
    context: Context = Context()
    region: Context = Context()
    """The context that it gives to a place within it."""
    value: str | None = None
    external_id: str | None = None


type Reader = Callable[[str], Reading]


def readers(schema: Schema) -> list[Reader]:
    """How to read the names of each entity type."""
    kinds = {entity_type.kind for entity_type in schema.entity_types}

    def read_other(name: str) -> Reading:
        """Stand in for the kinds that the schema lacks, where a name leaves no doubt."""
        if "date" not in kinds and name[-1:].isdigit() and len(name) > 7 and values.parse_date(name):
            return read_date(name)
        reading = _read_thing(name, _LEGAL_FORMS if "organization" in kinds else _COMPANY_WORDS)
        if "place" not in kinds and (region := gazetteer().regions.get(reading.key.lower())):
            return _read_region(region)
        return reading._replace(firm=False) if reading.firm else reading

    by_kind: dict[str, Reader] = {
        "person": read_person,
        "organization": read_organization,
        "place": read_place,
        "date": read_date,
        "number": read_number,
        "other": read_other,
    }
    return [by_kind[entity_type.kind] for entity_type in schema.entity_types]


def read_person(name: str) -> Reading:
    parts = name.split()
    title = ""
    while len(parts) > 1 and (word := parts[0].rstrip(".").lower()) in _TITLES:
        title = word
        del parts[0]
    while len(parts) > 2 and parts[-1].rstrip(",").replace(".", "") in _LETTERS_AFTER:
        del parts[-1]
    bare = " ".join(parts).removesuffix(",")
    words = words_of(bare)
    key = run_together(words) or bare
    n_given = _count_given_names(parts)
    if len("".join(parts[:n_given]).replace(".", "")) > 1:
        # Spelling the surname again costs time, and is needed only where a part is not one word.
        surname = words[n_given:] if len(words) == len(parts) else words_of(" ".join(parts[n_given:]))
        return Reading(key, bare, _rank(bare), LOCAL + run_together(surname))
    if title in _REGNAL:
        return Reading(title + key, name)
    # "Mrs Roe" is not short for the "Ben Roe" beside her.
    return Reading(LOCAL + title + key, name) if title in _WIVES else Reading(LOCAL + key, bare, _rank(bare))


def _count_given_names(parts: list[str]) -> int:
    """How many parts come before a surname such as "Roe", "van Dam" or "Roe Jr."."""
    count = max(len(parts) - 1, 0)
    if count and parts[count].lower() in ("jr", "jr.", "sr", "sr."):
        count -= 1
    while count and parts[count - 1].lower() in _PARTICLES:
        count -= 1
    return count


def read_organization(name: str) -> Reading:
    return _read_thing(name, _COMPANY_WORDS)


def read_place(name: str) -> Reading:
    known = gazetteer()
    reading = _read_thing(name, _LEGAL_FORMS)
    key = reading.key.lower()
    if region := known.regions.get(key) or known.nationalities.get(key):
        return _read_region(region)
    head, _, tail = name.rpartition(",")
    if head and head.count(",") < 4 and (context := context_named(tail)).broad:
        inner = read_place(head)
        if inner.context.broad or (inner.region.broad == context.broad and not context.narrow):
            return inner
        return inner._replace(context=context, region=Context())
    return reading._replace(firm=False) if reading.firm else reading


def context_named(name: str) -> Context:
    """The context that a country's or a state's name gives, or else an empty one."""
    region = gazetteer().regions.get(read_organization(name).key.lower())
    # Georgia is both, so only its document can tell which.
    return region.context if region and region.name != "Georgia" else Context()


def read_date(name: str) -> Reading:
    if date := values.parse_date(name):
        return Reading(f"date:{date.value}", date.name, Rank.FIXED, firm=True, value=date.value)
    reading = _read_thing(name, frozenset())
    scope = "" if values.is_fixed_period(name) else LOCAL
    return Reading(f"{scope}period:{reading.key.lower()}", reading.name, firm=True)


def read_number(name: str) -> Reading:
    if value := values.parse_number(name):
        return Reading(f"number:{value}", value, Rank.FIXED, firm=True, value=value)
    amount = "".join(name.lower().split()).replace("percent", "%")
    return Reading(f"amount:{amount}", name, firm=True)


def split_title(title: str) -> tuple[str, str]:
    """A page's name and its bracketed qualifier, which may be empty."""
    match = _QUALIFIED.fullmatch(title) if title.endswith(")") else None
    return (match[1], match[2]) if match else (title, "")


def abbreviates(acronym: str, name: str) -> bool:
    """Whether a key has the initials of a name's main words, and only other letters of that name."""
    words = [word for word in words_of(name) if word != "the"]
    initials = "".join(word[0] for word in words if word not in _MINOR_WORDS and word not in _COMPANY_WORDS)
    letters = "".join(words)
    return (
        acronym[:1] == letters[:1]
        and 2 <= len(acronym) <= len(words) + 2
        and not any(acronym.startswith(word) for word in words if len(word) > 1)
        and _occurs_in_order(initials, acronym)
        and _occurs_in_order(acronym, letters)
    )


def _occurs_in_order(letters: str, text: str) -> bool:
    rest = iter(text)
    return all(letter in rest for letter in letters)


def _read_thing(name: str, suffixes: frozenset[str]) -> Reading:
    words = words_of(name)
    if len(words) > 1 and words[0] == "the":
        del words[0]
        name = name.removeprefix("the ")
    n_words = len(words)
    short = ""
    if n_words > 1:
        if words[0] in _COUNTRY_INITIALS and not name.startswith(("Us", "us")):
            words[:1] = _COUNTRY_INITIALS[words[0]]
            n_words += 1
        short = "".join([word[0] for word in words if word not in _MINOR_WORDS and word not in _LEGAL_FORMS])
        while len(words) > 1 and (words[-1] in suffixes or (words[-1] == "and" and len(words) < n_words)):
            words.pop()
    key = run_together(words) or f"'{name}"
    if len(key) <= 3 and name.istitle() and key.title() in name and "." not in name[:3]:
        key = key.title()  # "The Who" is not the WHO.
    elif len(key) <= 4 and name.isupper() and (region := gazetteer().regions.get(key)):
        return _read_region(region)._replace(firm=False)
    return Reading(key, name, _rank(name), short if len(short) > 1 else "", len(words) < n_words)


def _read_region(region: Region) -> Reading:
    key = run_together(words_of(region.name))
    return Reading(key, region.name, Rank.FIXED, firm=True, region=region.context)


def _rank(name: str) -> Rank:
    return Rank.ODD if name.islower() or (name.isupper() and len(name) > 5) else Rank.PLAIN
