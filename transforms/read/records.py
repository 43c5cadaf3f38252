"""What readers produce."""

import hashlib
from enum import StrEnum
from typing import NamedTuple

MEMBER = "!//"
"""Separates an archive from its member, as in `news.zip!//2024/a.txt`. No normalised path contains it."""
NUMBERED = "#"
"""Begins the id of a record that has none of its own and is known by its position, as in `#line 7`."""


class Fields(NamedTuple):
    """The columns that the user chose. Those left as None are found by their usual names."""

    text: str | None = None
    id: str | None = None
    title: str | None = None


class Reason(StrEnum):
    """Why a record is in `rejected/`."""

    BROKEN = "broken"
    EMPTY = "empty"
    NO_TEXT_LAYER = "no_text_layer"
    UNSUPPORTED = "unsupported"
    TOO_LARGE = "too_large"
    LANGUAGE = "language"
    NOT_ARTICLE = "not_article"
    UNKNOWN_FIELD = "unknown_field"
    OVER_LIMIT = "over_limit"
    CUT_OFF = "cut_off"
    UNREADABLE = "unreadable"
    MODEL_ERROR = "model_error"


INCOMPLETE = frozenset({Reason.CUT_OFF, Reason.UNREADABLE, Reason.OVER_LIMIT})
"""The reasons which mean that a file may hold more than was read."""


class Record(NamedTuple):
    """A document before cleaning. `markup` names the language of `body`, and is empty for plain text."""

    source: str
    record_id: str
    title: str
    body: str
    markup: str = ""


class Document(NamedTuple):
    source: str
    record_id: str
    title: str
    text: str

    @property
    def id(self) -> str:
        """A hash of the title and text, so a copy is the same document."""
        return hashlib.sha256(f"{self.title}\0{self.text}".encode()).hexdigest()[:32]


class Redirect(NamedTuple):
    """Another name for the page called `title`."""

    alias: str
    title: str


class Reject(NamedTuple):
    source: str
    position: str
    reason: str
    detail: str = ""

    @property
    def incomplete(self) -> bool:
        """Whether reading stopped before the end of the file."""
        return self.reason in INCOMPLETE

    @property
    def blocks_pruning(self) -> bool:
        """Whether the file may still hold documents that an earlier build read from it."""
        return self.incomplete or self.reason == Reason.UNKNOWN_FIELD


type Item = Record | Redirect | Reject


class Refusal(Exception):
    """Raised by a reader to reject the rest of its file, or by a cleaner to reject its record."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason

    def at(self, source: str, position: str) -> Reject:
        return Reject(source, position, self.reason, str(self))


def container(source: str) -> str:
    """The input file that holds a source: the outermost archive, or the source itself."""
    return source.partition(MEMBER)[0]
