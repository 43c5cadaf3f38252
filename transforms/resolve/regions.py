"""Countries, their nationalities and their states, from `countryinfo`."""

import functools
from typing import NamedTuple

from countryinfo import CountryInfo

from kg_pipeline.transforms.resolve.spelling import spelling

_FEDERATIONS = ("United States", "Canada", "Australia")
"""Where place names repeat from state to state, and writers say which state they mean."""
_LARGE = 3_000_000
"""The capital of a smaller country is often outshone by a namesake, as Plymouth and Hamilton are."""
_BRITISH_NATIONS = ("England", "Scotland", "Wales", "Northern Ireland")

# Corrections to the library, whose entries have one nationality each and some dated names.
_RENAMED = {
    "Republic of Macedonia": "North Macedonia",
    "Swaziland": "Eswatini",
    "Burma": "Myanmar",
    "Vatican City State": "Vatican City",
    "Palestine, State of": "Palestine",
    "Virgin Islands, British": "British Virgin Islands",
    "Virgin Islands, U.S.": "U.S. Virgin Islands",
}
_MORE_NAMES = {
    "United States": ("US", "USA", "America"),
    "United Kingdom": ("UK", "Britain"),
    "Soviet Union": ("USSR", "Union of Soviet Socialist Republics"),
    "United Arab Emirates": ("UAE",),
    "China": ("PRC",),
    "Democratic Republic of the Congo": ("DRC",),
    "Netherlands": ("Holland",),
    "Czech Republic": ("Czechia",),
    "Turkey": ("Türkiye",),
}
_MORE_NATIONALITIES = {
    "Argentina": ("Argentine", "Argentinian"),
    "Denmark": ("Dane",),
    "Ecuador": ("Ecuadorian",),
    "England": ("English", "Englishman"),
    "Finland": ("Finn",),
    "France": ("Frenchman",),
    "Iceland": ("Icelandic",),
    "Kazakhstan": ("Kazakh",),
    "Kyrgyzstan": ("Kyrgyz",),
    "Nepal": ("Nepali",),
    "Northern Ireland": ("Northern Irish",),
    "Philippines": ("Philippine", "Filipina"),
    "Saudi Arabia": ("Saudi",),
    "Scotland": ("Scot",),
    "Slovakia": ("Slovakian",),
    "Slovenia": ("Slovenian",),
    "Soviet Union": ("Soviet",),
    "Spain": ("Spaniard",),
    "Sweden": ("Swede",),
    "Tajikistan": ("Tajik",),
    "United Kingdom": ("Briton",),
    "Uzbekistan": ("Uzbek",),
    "Czechoslovakia": ("Czechoslovak",),
    "Yugoslavia": ("Yugoslav", "Yugoslavian"),
    "East Germany": ("East German",),
    "West Germany": ("West German",),
    "Korea": ("Korean",),
    "Ottoman Empire": ("Ottoman",),
    "Byzantine Empire": ("Byzantine",),
    "Prussia": ("Prussian",),
    "Scandinavia": ("Scandinavian",),
    "Latin America": ("Latin American",),
    "Africa": ("African",),
    "Asia": ("Asian",),
    "Europe": ("European",),
    "North America": ("North American",),
    "South America": ("South American",),
}
_NOT_NAMES = ("Republic of China", "Federal Republic of Yugoslavia")
"""These have meant more than one country."""
_SHARED_NATIONALITIES = ("Congolese", "Dominican", "Channel Islander")
"""Each belongs to two countries, neither of which is a territory of the other."""


class Context(NamedTuple):
    """What tells namesakes apart: a country and perhaps a state, or for people a year of birth."""

    broad: str = ""
    narrow: str = ""


class Region(NamedTuple):
    name: str
    context: Context
    """The context of a place within it. Empty for continents and former countries, which overlap others."""


class Gazetteer(NamedTuple):
    """Each table is keyed by `spelling`, with no leading article."""

    regions: dict[str, Region]
    nationalities: dict[str, Region]
    capitals: dict[str, Context]


@functools.cache
def gazetteer() -> Gazetteer:
    known = Gazetteer({}, {}, {})
    regions = {name: Region(name, Context()) for name in _MORE_NATIONALITIES}
    regions |= {name: Region(name, Context("United Kingdom", name)) for name in _BRITISH_NATIONS}
    # The most populous comes last, and so gets a word that several share, such as "French".
    for entry in sorted(CountryInfo.all().values(), key=lambda entry: entry.get("population") or 0):
        name = _RENAMED.get(entry["name"], entry["name"]).removeprefix("The ")
        if name not in _BRITISH_NATIONS:
            regions[name] = Region(name, Context(name))
        # One-word spellings are codes and native names, many of them other words in English.
        official = [
            other for other in entry.get("altSpellings", ()) if " " in other and other not in _NOT_NAMES
        ]
        known.regions.update({spelling(other): regions[name] for other in (entry["name"], *official)})
        for nationality in filter(None, (entry.get("demonym") or "").split(",")):
            if nationality not in _SHARED_NATIONALITIES:
                known.nationalities[spelling(nationality)] = regions[name]
        if isinstance(entry.get("capital"), str) and (entry.get("population") or 0) > _LARGE:
            known.capitals[spelling(entry["capital"])] = regions[name].context
        if name in _FEDERATIONS:
            known.regions.update(
                {spelling(state): Region(state, Context(name, state)) for state in entry["provinces"]}
            )
    for name, region in regions.items():
        known.regions.update({spelling(other): region for other in (name, *_MORE_NAMES.get(name, ()))})
        known.nationalities.update({spelling(word): region for word in _MORE_NATIONALITIES.get(name, ())})
    known.nationalities.update({f"{word}s": region for word, region in known.nationalities.items()})
    for word in known.regions:
        known.nationalities.pop(word, None)
    return known


def usual_context(key: str) -> Context | None:
    """Where the best-known place of a name is, if it is a country, a state or a capital."""
    known = gazetteer()
    return known.regions[key].context if key in known.regions else known.capitals.get(key)
