"""Facts from a string, with no pipeline."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms.model_source import fetch_model
from kg_pipeline.transforms.read import Reason, Record, Reject, clean
from kg_pipeline.transforms.read.decoding import storable
from kg_pipeline.transforms.resolve.document import resolve_document

if TYPE_CHECKING:
    from kg_pipeline.models.extractor import Extractor


@dataclass(frozen=True)
class Fact:
    """A triple, named as a graph would name it. Offsets count code points in the text."""

    subject: str
    predicate: str
    object: str
    confidence: float
    subject_type: str
    object_type: str
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int
    evidence: str


class Model:
    """A loaded model. Make one with `load_model`."""

    def __init__(self, extractor: "Extractor") -> None:  # noqa: UP037 (for inspect.signature)
        self._extractor = extractor
        self.schema = extractor.config.schema

    def extract(self, text: str, *, title: str = "", threshold: float | None = None) -> list[Fact]:
        """The facts of one document, the most confident first. Raises KgError if it is not English."""
        if not isinstance(text, str):
            raise KgError(f"extract takes one string, not a {type(text).__name__}. Call it for each text.")
        document = clean(Record("", "", storable(title), storable(text)))
        if isinstance(document, Reject) and document.reason != Reason.EMPTY:
            raise KgError(f"The text cannot be read. {document.detail}")
        [found] = self._extractor.extract([storable(text)], [title], threshold)
        entities, triples = resolve_document(found, self.schema, title)
        facts = [
            Fact(
                entities[triple.subject].name,
                triple.predicate,
                entities[triple.object].name,
                triple.confidence,
                entities[triple.subject].type,
                entities[triple.object].type,
                triple.subject_start,
                triple.subject_end,
                triple.object_start,
                triple.object_end,
                triple.text,
            )
            for triple in triples
        ]
        return sorted(facts, key=lambda fact: (-fact.confidence, fact.subject, fact.predicate, fact.object))


def load_model(name: str | os.PathLike[str] | None = None, device: str = "auto") -> Model:
    """Load a model folder, URL or Hugging Face id, or by default the bundled model."""
    folder = fetch_model(None if name is None else os.fspath(name))

    from kg_pipeline.models.extractor import Extractor

    return Model(Extractor.load(folder, device))
