"""Cut a text into the stretches that a network reads at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kg_pipeline.models.text.words import LOWER_CASE, Words

MAX_TOPIC_PIECES = 32
"""Room that every window leaves for the name of the document's topic."""
_N_MARKERS = 2
"""The pieces that an encoder usually puts around a window."""


class Window(NamedTuple):
    """Words `start` to `end` of a text, after the words that name its topic, if any."""

    words: Words
    start: int
    end: int
    topic: range = range(0)

    @property
    def positions(self) -> np.ndarray:
        """Where each word of the window stands in the text."""
        return np.concatenate([np.arange(self.topic.start, self.topic.stop), np.arange(self.start, self.end)])

    @property
    def n_pieces(self) -> int:
        bounds = self.words.bounds
        return int(bounds[self.end] - bounds[self.start] + bounds[self.topic.stop] - bounds[self.topic.start])

    def halves(self) -> list[Window]:
        """About half the window at a time, cut as `cut` does."""
        middle = _best_cut(self.words, self.start, self.end - 1, (self.start + self.end) // 2)
        return [self._replace(end=middle), self._replace(start=middle)]


def cut(words: Words, *, whole: int, size: int) -> list[Window]:
    """Windows that hold every word once.

    A text of up to `whole` pieces is one window. A longer one gets windows of about `size` pieces, since
    cost grows with the square of a window's length.
    """
    bounds, windows, start = words.bounds, [], 0
    limit = whole if bounds[-1] <= whole else min(size * 4 // 3, whole - MAX_TOPIC_PIECES)
    while bounds[-1] - bounds[start] > limit:
        aim = min(size, (bounds[-1] - bounds[start]) // 2)
        ideal, furthest = bounds.searchsorted(bounds[start] + np.array([aim, limit]), "right") - 1
        end = _best_cut(words, start, max(furthest, start + 1), ideal)
        windows.append(Window(words, start, end))
        start = end
    return [*windows, Window(words, start, len(words))] if start < len(words) else windows


def padded_length(n_pieces: int) -> int:
    """Lengths are rounded up, since a CPU compiles a bfloat16 kernel for each shape that it meets."""
    return n_pieces + -n_pieces % (16 if n_pieces > 128 else 4)


def by_length(windows: Sequence[Window], batch_pieces: int) -> Iterator[list[int]]:
    """Batches of window numbers, shortest first. Several windows share one up to `batch_pieces`, padded.

    Windows that are padded to one length keep their order.
    """
    batch: list[int] = []
    for n_pieces, number in sorted(
        (padded_length(w.n_pieces + _N_MARKERS), i) for i, w in enumerate(windows)
    ):
        if batch and (len(batch) + 1) * n_pieces > batch_pieces:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def _best_cut(words: Words, start: int, furthest: int, ideal: int) -> int:
    """The cut near `ideal`: between blocks if possible, else between sentences, else between words."""
    cuts = np.arange(start + 1, furthest + 1)
    if cuts[-1] == len(words):
        return len(words)
    cost = np.abs(cuts - ideal) / len(cuts)
    cost += 0.25 * (words.blocks[cuts] == words.blocks[cuts - 1])
    # Inside a long sentence, cut before a word in lower case, which is seldom part of a name.
    cost += (words.sentences[cuts] == words.sentences[cuts - 1]) * (2.0 + (words.shapes[cuts] != LOWER_CASE))
    return int(cuts[cost.argmin()])
