"""A text as arrays of words and of the encoder's pieces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from kg_pipeline.models.text.sentences import boundaries

N_SHAPES = 8
CAPITALISED, NUMERIC, LOWER_CASE = 1, 2, 3
"""A word's shape, by its first character. 4 is added if its last is a capital."""
MAX_WORD_PIECES = 24
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True, eq=False)
class Words:
    """Every array but `pieces` and `bounds` has one entry for each word. A punctuation mark is a word."""

    text: str
    pieces: np.ndarray
    bounds: np.ndarray
    """Word i is `pieces[bounds[i]:bounds[i + 1]]`."""
    starts: np.ndarray
    ends: np.ndarray
    shapes: np.ndarray
    """Case and digits, which an uncased encoder cannot see."""
    sentences: np.ndarray
    blocks: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last word that a span of characters touches. If none, last < first."""
        return int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end)) - 1


class Splitter:
    """Splits texts into words with an encoder's tokenizer."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self.tokenizer = tokenizer
        probe = tokenizer.encode("a")
        first = probe.special_tokens_mask.index(0)
        last = first + probe.special_tokens_mask.count(0)
        self.opening: list[int] = probe.ids[:first]
        self.closing: list[int] = probe.ids[last:]

    def split(self, texts: Sequence[str]) -> list[Words]:
        plain = [text if text.isascii() else text.translate(_PLAIN_QUOTES) for text in texts]
        # Byte-level tokenizers spell a word otherwise at the start of a line.
        encodings = self.tokenizer.encode_batch(
            [t.replace("\n", " ") for t in plain], add_special_tokens=False
        )
        return [
            _words(
                text, np.array(encoding.ids, np.int64), np.array(encoding.offsets, np.int64).reshape(-1, 2)
            )
            for text, encoding in zip(texts, encodings, strict=True)
        ]


def _words(text: str, pieces: np.ndarray, offsets: np.ndarray) -> Words:
    # The appended space stands before the first character and after the last.
    characters = np.frombuffer((text + " ").encode("utf-32-le"), "<U1")
    starts: np.ndarray = offsets[:, 0]
    ends: np.ndarray = offsets[:, 1]
    starts = starts + np.strings.isspace(characters[starts])  # Some tokenizers count the space before.
    visible = (starts < ends) & ~np.strings.isspace(characters[ends - 1])
    pieces, starts, ends = pieces[visible], starts[visible], ends[visible]

    joined = np.strings.isalnum(characters[starts]) & np.strings.isalnum(characters[np.roll(ends, 1) - 1])
    # A tokenizer may drop a combining accent, which then lies between two pieces or after the last.
    ends = ends + ((characters[ends] >= "\u0300") & (characters[ends] <= "\u036f"))
    opens = ~joined | (starts > np.roll(ends, 1))
    opens[:1] = True
    position = np.arange(len(pieces))
    opens |= (position - np.maximum.accumulate(position * opens)) % MAX_WORD_PIECES == 0
    bounds = np.append(np.flatnonzero(opens), len(pieces))
    starts, ends = starts[bounds[:-1]], ends[bounds[1:] - 1]

    first, last = characters[starts], characters[ends - 1]
    initial = np.select(
        [np.strings.isupper(first), np.strings.isdigit(first), np.strings.isalpha(first)],
        [CAPITALISED, NUMERIC, LOWER_CASE],
    )
    block_starts, sentence_starts = boundaries(text)
    return Words(
        text=text,
        pieces=pieces,
        bounds=bounds,
        starts=starts,
        ends=ends,
        shapes=initial + 4 * np.strings.isupper(last),
        sentences=np.array(sentence_starts).searchsorted(starts, "right"),
        blocks=np.array(block_starts).searchsorted(starts, "right"),
    )
