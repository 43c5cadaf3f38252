"""Windows and their mentions as padded tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from kg_pipeline.models.text.windows import Window, padded_length
from kg_pipeline.models.text.words import N_SHAPES, Splitter

START, END, TYPE, ENTITY = range(4)
"""The columns of a window's array of mentions. START and END are its first and last word in the window."""


def as_rows(spans: list[list[int]]) -> np.ndarray:
    """[first word, last word, type] lists as an array of mentions, each its own entity."""
    return np.array([[*span, i] for i, span in enumerate(sorted(spans))], np.int64).reshape(-1, 4)


def _round_up(size: int, multiple: int) -> int:
    return max(1, -(-size // multiple)) * multiple


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy to a GPU goes through pinned memory, so that the host does not wait for the device."""
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)


def pad(rows: Sequence[np.ndarray], device: torch.device, fill: int = 0, multiple: int = 1) -> Tensor:
    """Stack arrays that differ in their first dimension, which is padded to a positive multiple."""
    padded = np.full(
        (len(rows), _round_up(max(map(len, rows)), multiple), *rows[0].shape[1:]), fill, rows[0].dtype
    )
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return send(padded, device)


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Pick rows: values (batch, rows, width) and index (batch, n) give (batch, n, width)."""
    offsets = torch.arange(len(values), device=values.device)[:, None] * values.shape[1]
    return nn.functional.embedding(index + offsets, values.flatten(0, 1))


@dataclass
class Batch:
    windows: Sequence[Window]
    pieces: Tensor
    """(batch, pieces), as are `shapes` and `piece_mask`."""
    shapes: Tensor
    piece_mask: Tensor
    first_piece: Tensor
    """(batch, words), as are the rest."""
    last_piece: Tensor
    sentences: Tensor
    blocks: Tensor
    word_mask: Tensor
    is_padded: bool

    @classmethod
    def of(cls, windows: Sequence[Window], splitter: Splitter, device: torch.device) -> Self:
        by_piece, by_word = zip(*(_arrays(window, splitter) for window in windows), strict=True)
        n_pieces, n_words = (padded_length(max(map(len, rows))) for rows in (by_piece, by_word))
        pieces, shapes, piece_mask = pad(by_piece, device, multiple=n_pieces).unbind(-1)
        first, last, sentences, blocks = pad(by_word, device, multiple=n_words).unbind(-1)
        is_padded = min(map(len, by_piece)) < pieces.shape[1]
        return cls(
            windows,
            pieces,
            shapes,
            piece_mask > 0,
            first,
            last,
            sentences,
            blocks,
            blocks > 0,
            is_padded,
        )

    @property
    def device(self) -> torch.device:
        return self.pieces.device


def _arrays(window: Window, splitter: Splitter) -> tuple[np.ndarray, np.ndarray]:
    words, positions = window.words, window.positions
    opens_block = np.diff(words.blocks[positions], prepend=-1) != 0
    opens_block[len(window.topic)] = True
    opens_sentence = opens_block | (np.diff(words.sentences[positions], prepend=-1) != 0)
    sizes = words.bounds[positions + 1] - words.bounds[positions]
    first = np.cumsum(sizes) - sizes
    n_pieces, n_opening = sizes.sum(), len(splitter.opening)
    sources = np.repeat(words.bounds[positions] - first, sizes) + np.arange(n_pieces)

    by_piece = np.zeros((n_opening + n_pieces + len(splitter.closing), 3), np.int64)
    body = slice(n_opening, n_opening + n_pieces)
    by_piece[: body.start, 0] = splitter.opening
    by_piece[body, 0] = words.pieces[sources]
    by_piece[body.stop :, 0] = splitter.closing
    by_piece[body, 1] = np.repeat(words.shapes[positions] + N_SHAPES * opens_sentence, sizes)
    by_piece[:, 2] = 1
    first += n_opening
    return by_piece, np.stack([first, first + sizes - 1, opens_sentence.cumsum(), opens_block.cumsum()], 1)


class Mentions(NamedTuple):
    """The mentions of a batch. Each tensor is (batch, mentions)."""

    starts: Tensor
    ends: Tensor
    types: Tensor
    entities: Tensor
    mask: Tensor
    n_entities: int
    rows: Sequence[np.ndarray]
    """The same mentions on the host, an array for each window."""

    @classmethod
    def of(cls, rows: Sequence[np.ndarray], device: torch.device, *, coarse: bool = False) -> Mentions:
        """`coarse` rounds the counts up, for training, where every product is in bfloat16."""
        padded = pad(rows, device, -1, 4 if coarse else 1)
        starts, ends, types, entities = padded.clamp_min(0).unbind(-1)
        n_entities = 1 + max(int(row[:, ENTITY].max(initial=0)) for row in rows)
        return cls(
            starts,
            ends,
            types,
            entities,
            padded[..., START] >= 0,
            _round_up(n_entities, 2 if coarse else 1),
            rows,
        )

    def membership(self) -> Tensor:
        """Whether an entity has a mention: (batch, entities, mentions)."""
        entities = torch.arange(self.n_entities, device=self.mask.device)
        return (self.entities[:, None] == entities[:, None]) & self.mask[:, None]

    def coverage(self, n_words: int) -> Tensor:
        """Whether a mention holds a word: (batch, mentions, words)."""
        words = torch.arange(n_words, device=self.mask.device)
        return (words >= self.starts[..., None]) & (words <= self.ends[..., None]) & self.mask[..., None]

    def entity_pairs(self) -> Tensor:
        """Whether two entities are real and distinct: (batch, entities, entities)."""
        real = self.membership().any(-1)
        return (
            real[:, :, None]
            & real[:, None]
            & ~torch.eye(self.n_entities, dtype=torch.bool, device=real.device)
        )
