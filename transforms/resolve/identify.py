"""The third step: part namesakes by their contexts, give each entity its id and name, and answer."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg_pipeline.models.schema import Schema
from kg_pipeline.transforms.exchange import Bucket
from kg_pipeline.transforms.resolve import channels
from kg_pipeline.transforms.resolve.columns import (
    Ints,
    Mask,
    array,
    content_ids,
    encode,
    encode_sorted,
    first_by,
    group,
    replaced,
    strings,
    total,
)
from kg_pipeline.transforms.resolve.names import FORCED, LOCAL, Rank
from kg_pipeline.transforms.resolve.regions import Context, usual_context

_STATED_VOTES = 3
_MAJORITY = 2 / 3
_MAIN = Context()


def identify(bucket: Bucket, *, schema: Schema) -> None:
    names = _undo_loose_links(bucket.read("linked names", channels.LINKED_NAMES).combine_chunks())
    types, forced = array(names["type"]), array(pc.starts_with(names["key"], FORCED))
    namesakes = group(encode(names["key"])[0], encode(names["qualifier"])[0], types)[0]
    local = array(pc.starts_with(names["key"], LOCAL))
    sense, senses = _part_namesakes(names, namesakes, ~forced & ~local, schema)
    entity = group(namesakes, sense)[0]
    best = _best_names(names, entity)
    chosen = names.take(best)

    # A person's one name is their whole name if it is the title of just one page, as "Plato" is.
    n_pages = total(entity, (array(names["rank"]) == Rank.PAGE) * array(names["n_documents"]))
    type_names = strings(entity_type.name for entity_type in schema.entity_types).take(types[best])
    labels = strings(f"{each.broad}/{each.narrow}" if each.broad else "" for each in senses).take(sense[best])
    ids = content_ids(pc.if_else(forced[best], "", type_names), chosen["key"], chosen["qualifier"], labels)

    shown = chosen["name"].combine_chunks()
    parted = sense[best] > 0
    kinds = [schema.entity_types[type_].kind for type_ in types[best][parted].tolist()]
    contexts = [senses[each] for each in sense[best][parted].tolist()]
    qualified = strings(map(_qualified, shown.filter(parted).to_pylist(), kinds, contexts, strict=True))
    answers = {
        "source": names["source"],
        "row": names["row"],
        "id": ids.take(entity),
        "name": pc.replace_with_mask(shown, parted, qualified).take(entity),
        "type": names["type"],
        "value": chosen["value"].take(entity),
        "external_id": chosen["external_id"].take(entity),
        "local": (local[best] & (n_pages != 1))[entity],
    }
    bucket.send("identities", pa.table(answers, channels.IDENTITIES), by="source")


def _undo_loose_links(names: pa.Table) -> pa.Table:
    """A link holds only if its target is in the corpus, with the same type: a song is not its band."""
    linked = array(pc.is_valid(names["own_key"]))
    if not linked.any():
        return names
    target = group(encode(names["key"])[0], encode(names["qualifier"])[0], array(names["type"]))[0]
    loose = total(target, ~linked)[target] == 0
    return replaced(
        names,
        key=pc.if_else(loose, names["own_key"], names["key"]),
        qualifier=pc.if_else(loose, "", names["qualifier"]),
    )


def _part_namesakes(
    names: pa.Table, namesakes: Ints, open_: Mask, schema: Schema
) -> tuple[Ints, list[Context]]:
    """Each row's sense, as an index into the list. Sense 0 is the main one, which needs no qualifier."""
    stated = array(names["stated"]) & open_
    rows = np.flatnonzero((total(namesakes, stated)[namesakes] > 0) & array(pc.not_equal(names["broad"], "")))
    part = names.select(["key", "type", "broad", "narrow", "stated", "n_documents"]).take(rows)
    case, first = group(namesakes[rows], encode(part["broad"])[0], encode(part["narrow"])[0])
    votes = total(case, array(part["n_documents"]) * np.where(stated[rows], _STATED_VOTES, 1))
    is_stated = total(case, stated[rows]) > 0
    part = part.take(first)
    contexts = list(map(Context, part["broad"].to_pylist(), part["narrow"].to_pylist(), strict=True))
    keys, types = part["key"].to_pylist(), part["type"].to_pylist()
    cases = defaultdict(list)
    for index, code in enumerate(namesakes[rows[first]].tolist()):
        cases[code].append(index)

    senses = {_MAIN: 0}
    case_sense = np.zeros(len(first), np.int64)
    for members in cases.values():
        is_place = schema.entity_types[types[members[0]]].kind == "place"
        usual = usual_context(keys[members[0]]) if is_place else None
        if len(members) > 1 or usual:
            ballot = {contexts[index]: int(votes[index]) for index in members}
            main = _main_context(ballot, usual)
            rivals = {contexts[index] for index in members if is_stated[index]}
            for index in members:
                case_sense[index] = senses.setdefault(_sense(contexts[index], main, rivals), len(senses))
    sense = np.zeros(len(names), np.int64)
    sense[rows] = case_sense[case]
    return sense, list(senses)


def _main_context(ballot: dict[Context, int], usual: Context | None) -> Context:
    """Where the name is when a document does not say. Empty if no context has a clear majority."""
    broad = usual.broad if usual else _majority([(context.broad, votes) for context, votes in ballot.items()])
    states = [
        (context.narrow, votes)
        for context, votes in ballot.items()
        if context.broad == broad and context.narrow
    ]
    return Context(broad, (usual and usual.narrow) or _majority(states))


def _majority(ballot: list[tuple[str, int]]) -> str:
    sums: Counter[str] = Counter()
    for label, votes in ballot:
        sums[label] += votes
    return next((label for label, votes in sums.items() if votes > _MAJORITY * sums.total()), "")


def _sense(context: Context, main: Context, stated: set[Context]) -> Context:
    if context.broad == main.broad and context.narrow in ("", main.narrow):
        return _MAIN
    within = [other for other in stated if other.broad == context.broad and other.narrow]
    if not context.narrow and len(within) == 1:
        return within[0]
    return context if context in stated else _MAIN


def _best_names(names: pa.Table, entity: Ints) -> Ints:
    """For each entity, a row with its name: of the highest rank, then in most documents."""
    best = np.empty(int(entity.max(initial=-1)) + 1, np.int64)
    best[entity] = np.arange(len(entity))
    rows = np.flatnonzero(np.bincount(entity)[entity] > 1)
    name, distinct = encode_sorted(names["name"].take(rows))
    spelt = group(entity[rows], name)[0]
    counts = total(spelt, array(names["n_documents"])[rows])[spelt]
    # Of equals, a long name beats its acronym, a name beats the same with a stray word or mark, capitals
    # beat their absence, and so do accents.
    ties = (pc.utf8_is_upper(distinct), pc.utf8_length(distinct), pc.string_is_ascii(distinct))
    order = (-array(names["rank"])[rows], -counts, *(array(tie)[name] for tie in ties), name)
    rows = rows[first_by(entity[rows], *order)]
    best[entity[rows]] = rows
    return best


def _qualified(name: str, kind: str, context: Context) -> str:
    label = context.narrow if context.narrow not in ("", name) else context.broad
    return f"{name}, {label}" if kind == "place" else f"{name} ({label})"
