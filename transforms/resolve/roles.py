"""What a schema's relations say about their ends, judged by their names and their Wikidata ids."""

import functools
import re

import numpy as np
import numpy.typing as npt

from kg_pipeline.models.schema import Schema
from kg_pipeline.transforms.resolve.columns import Mask

# Each is searched for in a relation's name, label and last IRI segment, in lower-case letters and digits.
PEOPLE = re.compile(r"language|ethnic|demonym|speaks|tongue|^p(37|103|172|364|407|1412)$")
"""The object is a language or an ethnic group."""
COUNTRY = re.compile(r"country|citizen|nationality|^p(17|27|495)$")
"""The object is a country."""
WITHIN = re.compile(r"locatedin|^(country|state|location|(is)?partof|p17|p131)$")
"""The subject lies in the object."""
BIRTH = re.compile(r"birth|born|^p569$")
"""Where the object is a date, the subject was born on it."""


@functools.lru_cache(16)
def plays(schema: Schema, role: re.Pattern[str]) -> Mask:
    """Which of the schema's relations have a role."""
    names = [
        (relation.name, relation.label, (relation.iri or "").rpartition("/")[2])
        for relation in schema.relations
    ]
    return np.array(
        [any(role.search(re.sub(r"[\W_]", "", name.lower())) for name in each) for each in names], bool
    )


@functools.lru_cache(4)
def permitted(schema: Schema) -> npt.NDArray[np.bool_]:
    """Which types can hold which relation: (relations, subject types, object types)."""
    index = {entity_type.name: number for number, entity_type in enumerate(schema.entity_types)}
    table = np.zeros((len(schema.relations), len(index), len(index)), bool)
    for pairs, relation in zip(table, schema.relations, strict=True):
        pairs[:] = not relation.signatures
        for subject_type, object_type in relation.signatures:
            pairs[index[subject_type], index[object_type]] = True
    return table
