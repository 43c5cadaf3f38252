import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_pipeline.models.schema import EntityType, Relation, Schema
from tests.extractions import Built, document


def named(*marked):
    """One short document for each marked name."""
    return [document(f"Report {number} is on {name}.") for number, name in enumerate(marked)]


def test_one_person_and_one_company_across_two_files(tmp_path):
    first = document(
        "[Marta Velden|P] founded [Norvik Inc.|O] [Ms. Velden|P] lives in [Oslo|L].",
        ("Norvik Inc.", "founded_by", "Marta Velden"),
    )
    built = Built(tmp_path, [first, document("[Norvik|O] opened an office in [Bergen|L].")])
    assert built.names == ["Bergen", "Marta Velden", "Norvik", "Oslo"]
    assert built.entity("Marta Velden")["aliases"] == ["Ms. Velden"]
    assert built.entity("Marta Velden")["n_documents"] == 1
    assert built.entity("Norvik")["aliases"] == ["Norvik Inc."]
    assert built.entity("Norvik")["n_documents"] == 2
    assert built.unread == set()


@pytest.mark.parametrize(
    "variants",
    [
        ("[Zürich|L]", "[Zurich|L]", "[ZURICH|L]", "[Zu\u0308rich|L]"),
        ("[Søren O’Neil|P]", "[Soren O'Neil|P]", "[Dr. Søren O'Neil|P]"),
        ("[J. K. Lund|P]", "[JK Lund|P]", "[J.K. Lund|P]"),
        ("[The Nor-Vik Company|O]", "[Norvik|O]", "[Norvik, Inc.|O]", "[Norvik A/S|O]", "[Norvik & Co.|O]"),
        ("[Lund & Roe|O]", "[Lund and Roe|O]"),
        ("[Ida Kroll|P]", "[Ida Kroll MP|P]", "[Ida Kroll, Ph.D., OBE|P]"),
        ("[Norvik|O]", "[Norvik Pvt. Ltd.|O]", "[Norvik Sdn Bhd|O]"),
        ("[5%|N]", "[5 per cent|N]", "[5 percent|N]"),
        ("[U.S. Trade Board|O]", "[the United States Trade Board|O]"),
        ("[St. Olav|L]", "[Saint Olav|L]"),
        ("[I.B.M.|O]", "[IBM|O]", "[ibm|O]"),
        ("[US|L]", "[U.S.|L]", "[USA|L]", "[America|L]", "[the United States of America|L]", "[Americans|L]"),
        ("[UK|L]", "[Britain|L]", "[British|L]", "[Great Britain|L]", "[United Kingdom|L]"),
        ("[1,200|N]", "[1200|N]", "[1.2 thousand|N]", "[twelve hundred|N]"),
        ("[the 1990s|D]", "[1990s|D]"),
        ("[North Sea Trade Agency|O]", "[NSTA|O]"),
    ],
)
def test_variants_join(tmp_path, variants):
    [entity] = Built(tmp_path, named(*variants)).entities
    assert entity["n_documents"] == len(variants)


@pytest.mark.parametrize(
    "names",
    [
        ("[Smith|P]", "[Smith|P]", "[Mr Smith|P]", "[J. Smith|P]", "[J. Smith|P]", "[Ann Smith|P]"),
        ("[van Dam|P]", "[van Dam|P]", "[King George|P]", "[King George|P]"),
        ("[Ben Roe|P]", "[Ben Roe Jr.|P]"),
        ("[C|M]", "[C#|M]", "[C++|M]", "[!!!|M]", "[???|M]", "[Windows 1.0|M]", "[Windows 10|M]"),
        ("[The Who|O]", "[WHO|O]"),
        ("[Monday|D]", "[Monday|D]", "[last year|D]", "[last year|D]", "[4 July|D]", "[4 July|D]"),
        ("[03/04/1976|D]", "[03/04/1976|D]", "[3 April 1976|D]", "[4 March 1976|D]"),
        ("[$5|N]", "[£5|N]", "[5%|N]", "[5|N]", "[-5|N]", "[0.5|N]"),
        ("[1976|D]", "[1976|N]", "[1976|M]"),
        ("[Norvik Steel Works|O]", "[NSW|O]"),
        ("[England|L]", "[Wales|L]", "[United Kingdom|L]", "[Niger|L]", "[Nigerian|L]"),
    ],
)
def test_different_things_stay_apart(tmp_path, names):
    assert len(Built(tmp_path, named(*names)).entities) == len(names)


def test_surname_stays_alone_when_its_document_has_two_candidates(tmp_path):
    built = Built(tmp_path, [document("[Ana Roe|P] met [Ben Roe|P]. [Roe|P] left.")])
    assert built.names == ["Ana Roe", "Ben Roe", "Roe"]


def test_person_is_known_by_the_full_name_among_their_mentions(tmp_path):
    documents = named("[Jo Lund|P1], now [Professor Lund|P1]", "[Jo Lund|P]")
    assert Built(tmp_path, documents).names == ["Jo Lund"]


def test_wife_is_not_her_husband(tmp_path):
    assert Built(tmp_path, [document("[Ben Roe|P] came with [Mrs Roe|P].")]).names == ["Ben Roe", "Mrs Roe"]


def test_country_and_person_of_one_name_both_survive(tmp_path):
    documents = [*named(*["[Jordan|L]"] * 9), document("[Jordan|P] was born in [Leeds|L].")]
    found = {(each["name"], each["type"]) for each in Built(tmp_path, documents).entities}
    assert found == {("Jordan", "Location"), ("Jordan", "Person"), ("Leeds", "Location")}


def test_wavering_type_does_not_split_a_company(tmp_path):
    [entity] = Built(tmp_path, named(*["[Norvik|O]"] * 9, "[Norvik|L]")).entities
    assert (entity["type"], entity["n_documents"]) == ("Organization", 10)


def test_company_that_was_taken_for_a_surname_is_still_one_node(tmp_path):
    [entity] = Built(tmp_path, named("[Norvik Inc.|O]", "[Norvik|P]")).entities
    assert (entity["type"], entity["n_documents"]) == ("Organization", 2)


def test_person_with_a_title_or_a_fact_is_not_the_company(tmp_path):
    born = document("[Lund|P] was born in [Oslo|L].", ("Lund", "place_of_birth", "Oslo"))
    built = Built(tmp_path, [born, *named("[Mr Lund|P]", *["[Lund Ltd|O]"] * 9)])
    assert built.names == ["Lund", "Lund", "Lund Ltd", "Oslo"]


def test_town_and_firm_of_one_name_stay_apart(tmp_path):
    assert len(Built(tmp_path / "even", named(*["[Norvik|O]", "[Norvik|L]"] * 3)).entities) == 2
    assert len(Built(tmp_path / "suffix", named(*["[Norvik|L]"] * 9, "[Norvik F.C.|O]")).entities) == 2


def test_acronym_follows_the_document_that_spells_it_out(tmp_path):
    built = Built(tmp_path, named("[Norvik Steel Works|O] ([NSW|O])", "[NSW|O]", "[Norvik Steel Works|O]"))
    assert [(each["aliases"], each["n_documents"]) for each in built.entities] == [(["NSW"], 3)]


def test_acronym_with_two_meanings_joins_neither(tmp_path):
    documents = named("[Norvik Steel Works|O1] ([NSW|O1])", "[North Sea Wind|O1] ([NSW|O1])", "[NSW|O]")
    assert Built(tmp_path, documents).names == ["NSW", "North Sea Wind", "Norvik Steel Works"]


def test_pages_with_different_qualifiers_stay_apart(tmp_path):
    titles = ["Jo Lund (painter)", "Jo Lund (sailor)"]
    pages = [document("[Jo Lund|P] is Norwegian.", title=title) for title in titles]
    assert Built(tmp_path, [*pages, *named("[Jo Lund|P]")]).names == ["Jo Lund", *titles]


def test_page_title_names_its_subject(tmp_path):
    page = document("[William Henry Roe|P1] is a chemist. [Roe|P1] likes tea.", title="Bill Roe")
    built = Built(tmp_path, [page, *named("[Bill Roe|P]", "[William Henry Roe|P]")])
    assert [(each["name"], each["n_documents"]) for each in built.entities] == [("Bill Roe", 3)]


@pytest.mark.parametrize("title", ["Roe", "Lund backs Roe", "Talking With Ana Roe"])
def test_headline_does_not_rename_a_person(tmp_path, title):
    built = Built(tmp_path, [document("[Ana Roe|P1] won. [Roe|P1] smiled.", title=title), *named("[Roe|P]")])
    assert built.names == ["Ana Roe", "Roe"]


def test_one_name_joins_only_through_its_sole_page(tmp_path):
    plato = [document("[Plato|P] wrote.", title="Plato"), *named("[Plato|P]")]
    smiths = [document(f"[Smith|P] {verb}.", title="Smith") for verb in ("sails", "paints")]
    assert Built(tmp_path, [*plato, *smiths]).names == ["Plato", "Smith", "Smith"]


def test_redirect_is_an_alias_and_joins_names_of_the_same_type(tmp_path):
    documents = [
        document("[Norvik|O] is a band.", title="Norvik (band)"),
        *named("[Steel Boys|O]", "[Jo Lund|P]"),
    ]
    redirects = [
        ("Steel Boys", "Norvik (band)"),
        ("Jo Lund", "Norvik (band)"),
        ("Norviks", "Norvik (band)"),
    ] * 2
    built = Built(tmp_path, documents, redirects=redirects)
    assert built.names == ["Jo Lund", "Norvik (band)"]
    assert built.entity("Norvik (band)")["n_documents"] == 2
    assert {"Steel Boys", "Norviks"} <= set(built.entity("Norvik (band)")["aliases"])


def located(place, region, between=", "):
    return document(f"They met in [{place}|L]{between}[{region}|L].", (place, "located_in", region))


def test_namesake_places_stay_apart(tmp_path):
    documents = [
        located("Paris", "Texas"),
        located("Paris", "France"),
        *named("[Paris|L]", "[Paris, Texas|L]"),
    ]
    built = Built(tmp_path, documents)
    assert built.facts == [("Paris", "located_in", "France"), ("Paris, Texas", "located_in", "Texas")]
    assert built.entity("Paris")["n_documents"] == built.entity("Paris, Texas")["n_documents"] == 2


def test_contexts_that_agree_do_not_split_a_place(tmp_path):
    documents = [located("Toronto", "Ontario"), located("Toronto", "Canada"), *named("[Toronto|L]")]
    assert Built(tmp_path, documents).entity("Toronto")["n_documents"] == 3


def test_place_without_context_joins_neither_of_two_equal_namesakes(tmp_path):
    documents = [located("Salem", "Oregon"), located("Salem", "India"), *named("[Salem|L]")]
    assert Built(tmp_path, documents).names == ["India", "Oregon", "Salem", "Salem, India", "Salem, Oregon"]


@pytest.mark.parametrize("between", [". ", "-based ", " and talked about ", " and talked" * 9 + " in "])
def test_guess_that_the_text_does_not_state_does_not_split_a_place(tmp_path, between):
    documents = [located("Oslo", "Norway"), located("Oslo", "Sweden", between)]
    assert Built(tmp_path, documents).entity("Oslo")["n_documents"] == 2


@pytest.mark.parametrize("between", [" (", " in ", ", a town in ", " is a small city in the state of "])
def test_wordings_that_state_where_a_namesake_is(tmp_path, between):
    assert "Paris, Texas" in Built(tmp_path, [located("Paris", "Texas", between)]).names


def test_two_dates_that_the_model_joined_are_parted(tmp_path):
    text = "[Jo Lund|P] in [1990|D1]: not [21 February 1990|D1] but [2 May 1990|D1]."
    built = Built(tmp_path, [document(text, ("Jo Lund", "date_of_birth", "2 May 1990"))])
    assert built.facts == [("Jo Lund", "date_of_birth", "2 May 1990")]
    assert built.entity("21 February 1990")["aliases"] == ["1990"]


def test_river_may_lie_in_two_countries(tmp_path):
    documents = [located("Tana River", "Norway"), located("Tana River", "Finland")]
    assert Built(tmp_path, documents).entity("Tana River")["n_documents"] == 2


def test_state_and_town_are_not_the_countries_of_their_names(tmp_path):
    documents = [located("Atlanta", "Georgia"), located("Tbilisi", "Georgia"), located("Lebanon", "Ohio")]
    names = Built(tmp_path, [*documents, *named("[Lebanese|L]")]).names
    assert names == [
        "Atlanta",
        "Georgia",
        "Georgia, United States",
        "Lebanon",
        "Lebanon, Ohio",
        "Ohio",
        "Tbilisi",
    ]


def test_institutions_of_different_countries_stay_apart(tmp_path):
    documents = [
        document(
            f"The [{word}|L] [Labour Party|O] and [Norvik|O].",
            ("Labour Party", "country", word),
            ("Norvik", "country", word),
        )
        for word in ("Norwegian", "British")
    ]
    organizations = sorted(
        each["name"] for each in Built(tmp_path, documents).entities if each["type"] == "Organization"
    )
    assert organizations == ["Labour Party (Norway)", "Labour Party (United Kingdom)", "Norvik"]


def test_people_born_in_different_years_stay_apart(tmp_path):
    documents = [
        document(f"[Jo Lund|P] (born [{date}|D]) sails.", ("Jo Lund", "date_of_birth", date))
        for date in ("1850", "2 May 1990")
    ]
    assert [subject for subject, _, _ in Built(tmp_path, documents).facts] == [
        "Jo Lund (born 1850)",
        "Jo Lund (born 1990)",
    ]


def test_nationality_and_date_wordings_give_one_triple_each(tmp_path):
    documents = [
        document(
            f"[Ida Kroll|P] is {phrase} born on [{date}|D].",
            ("Ida Kroll", "country_of_citizenship", country),
            ("Ida Kroll", "date_of_birth", date),
        )
        for phrase, country, date in [
            ("a [Swedish|L] chemist", "Swedish", "4 July 1976"),
            ("a citizen of [Sweden|L]", "Sweden", "July 4, 1976"),
            ("a [Swedish|M] cook", "Swedish", "1976-07-04"),
        ]
    ]
    built = Built(tmp_path, documents)
    assert {(each["object"], each["object_value"], each["n_documents"]) for each in built.triples} == {
        ("Sweden", None, 3),
        ("4 July 1976", "1976-07-04", 3),
    }
    assert built.names == ["4 July 1976", "Ida Kroll", "Sweden"]


def test_a_nationality_of_two_countries_is_neither(tmp_path):
    documents = [
        document(f"[{city}|L] is a [{word}|L] city.", (city, "country", word))
        for city, word in [("Brazzaville", "Congolese"), ("Roseau", "Dominican"), ("Lyon", "French")]
    ]
    objects = {each["object"] for each in Built(tmp_path, documents).triples}
    assert objects == {"Congolese", "Dominican", "France"}


def test_language_and_people_stay_what_they_are_beside_the_nationality(tmp_path):
    facts = [
        ("Ida Kroll", each, "Swedish")
        for each in ("country_of_citizenship", "languages_spoken", "ethnic_group")
    ]
    built = Built(tmp_path, [document("[Ida Kroll|P] is [Swedish|L].", *facts), *named("[Swedish|M]")])
    assert {(each["predicate"], each["object"], each["object_type"]) for each in built.triples} == {
        ("country_of_citizenship", "Sweden", "Location"),
        ("languages_spoken", "Swedish", "Misc"),
        ("ethnic_group", "Swedish", "Location"),
    }
    assert [each["n_documents"] for each in built.entities if each["type"] == "Misc"] == [2]
    assert {each["object_id"] for each in built.triples} <= {each["entity_id"] for each in built.mentions}


def test_language_alone_makes_no_country(tmp_path):
    text = document("[Ida Kroll|P] speaks [Swedish|L].", ("Ida Kroll", "languages_spoken", "Swedish"))
    assert Built(tmp_path, [text]).names == ["Ida Kroll", "Swedish"]


def test_schema_with_one_untyped_entity(tmp_path):
    schema = Schema((EntityType("Entity"),), tuple(map(Relation, ("nationality", "language", "birthDate"))))
    facts = [
        ("Jo Lund", "nationality", "American"),
        ("Jo Lund", "language", "French"),
        ("Jo Lund", "birthDate", "May 2, 1990"),
    ]
    documents = [
        document(
            "[Jo Lund|E], [American|E], [French|E], [May 2, 1990|E], [Norvik AB|E]", *facts, schema=schema
        ),
        document("[JO LUND|E], [U.S.|E], [1990-05-02|E], [Norvik|E]", schema=schema),
    ]
    built = Built(tmp_path, documents, schema=schema)
    assert built.names == ["2 May 1990", "French", "Jo Lund", "Norvik", "United States"]
    assert [target for _, _, target in built.facts] == ["2 May 1990", "French", "United States"]


def test_ids_survive_new_documents(tmp_path):
    first = [located("Paris", "France"), *named("[Norvik|O]", "[Smith|P]", "[Ana Roe|P]")]
    more = [located("Paris", "Texas"), *named("[Norvik Inc.|O]", "[NORVIK INC|O]", "[Mr Smith|P]")]
    before, after = Built(tmp_path / "before", first), Built(tmp_path / "after", first + more)
    for table in ("entities", "triples"):
        assert {row["id"] for row in getattr(before, table)} < {row["id"] for row in getattr(after, table)}


_MARKS = st.sampled_from(
    [
        *(
            "Paris|L",
            "Paris|O",
            "PARIS|L",
            "Texas|L",
            "France|L",
            "French|L",
            "French|M",
            "Georgia|L",
            "Roe|P",
        ),
        *(
            "Ana Roe|P",
            "Norvik|P",
            "NSW|O",
            "North Sea Wind|O",
            "Norvik Inc.|O",
            "Norvik|M",
            "1976|D",
            "May|D",
        ),
    ]
)


@st.composite
def _documents(draw):
    marks = draw(st.lists(_MARKS, min_size=1, max_size=6))
    ends = st.sampled_from([mark[:-2] for mark in marks])
    predicates = st.sampled_from(
        ["located_in", "contains", "spouse", "languages_spoken", "country", "date_of_birth"]
    )
    facts = draw(st.lists(st.tuples(ends, predicates, ends, st.sampled_from([0.3, 0.6, 0.9])), max_size=6))
    title = draw(st.sampled_from([None, "Paris", "Roe", "Norvik (band)", "Ana Roe"]))
    return document(", ".join(f"[{mark}]" for mark in marks), *facts, title=title)


@settings(max_examples=25, deadline=None)
@given(st.lists(_documents(), max_size=10, unique_by=lambda each: each.text))
def test_graph_is_whole_and_depends_on_neither_order_nor_buckets(tmp_path_factory, documents):
    redirects = [("North Sea Wind", "Norvik (band)")]
    one = Built(tmp_path_factory.mktemp("one"), documents, redirects=redirects, n_buckets=1)
    many = Built(tmp_path_factory.mktemp("many"), documents[::-1], redirects=redirects, n_buckets=3)
    for table in ("entities", "mentions", "triples", "evidence"):
        assert getattr(one, table) == getattr(many, table)

    names = {each["id"]: each["name"] for each in one.entities}
    assert len(names) == len(one.entities)
    mentions = {tuple(each.values()) for each in one.mentions}
    assert {mention[0] for mention in mentions} == set(names)
    triples = {each["id"]: each for each in one.triples}
    assert set(triples) == {each["triple_id"] for each in one.evidence}
    for row in one.evidence:
        for end in ("subject", "object"):
            entity_id = triples[row["triple_id"]][f"{end}_id"]
            assert triples[row["triple_id"]][end] == names[entity_id]
            assert (entity_id, row["document_id"], row[f"{end}_start"], row[f"{end}_end"]) in mentions
