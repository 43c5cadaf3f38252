"""Find mentions by classifying every short span of words, so that they may nest."""

import numpy as np
import torch
from torch import Tensor, nn

from kg_pipeline.models.batch import Batch, Mentions, as_rows
from kg_pipeline.models.config import ModelConfig

_WIDTH = 96
_MIN_PROBABILITY = 0.35
"""Below one half, because rival boundaries share a mention's probability."""


class SpanTagger(nn.Module):
    def __init__(self, config: ModelConfig, input_width: int) -> None:
        super().__init__()
        self.max_words = config.architecture.max_mention_words
        self.nested = config.architecture.nested
        self.edges = nn.Linear(input_width, 2 * _WIDTH)
        self.lengths = nn.Parameter(torch.zeros(self.max_words, _WIDTH))
        self.inside = nn.Linear(input_width, 1)
        self.classes = nn.Linear(_WIDTH, 1 + len(config.schema.entity_types))
        self.classes.bias.data[0] = 5.0

    def _ahead(self, values: Tensor) -> Tensor:
        """(batch, words, width) to (batch, words, lengths, width): each word and those that follow it."""
        padded = nn.functional.pad(values, (0, 0, 0, self.max_words - 1))
        return padded.unfold(1, self.max_words, 1).transpose(2, 3)

    def forward(self, states: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits (batch, words, lengths, 1 + types), where class 0 is no mention, and which spans exist."""
        firsts, lasts = self.edges(states).chunk(2, -1)
        logits = self.classes(
            (firsts[:, :, None] + self._ahead(lasts)).add_(self.lengths.to(lasts.dtype)).relu_()
        )
        # Two good edges are no mention if a word between them does not belong in one.
        outside = self._ahead(nn.functional.softplus(self.inside(states).float() - 3)).cumsum(2)
        logits = torch.cat([logits[..., :1] + outside, logits[..., 1:]], -1)
        exists = (self._ahead(batch.blocks[..., None])[..., 0] == batch.blocks[..., None]) & batch.word_mask[
            ..., None
        ]
        return logits, exists

    def loss(self, states: Tensor, batch: Batch, gold: Mentions) -> Tensor:
        logits, exists = self(states, batch)
        lengths = gold.ends - gold.starts
        fits = gold.mask & (lengths < self.max_words)
        targets = exists.new_zeros(exists.shape, dtype=torch.long)
        cells = (gold.starts * self.max_words + lengths) * fits
        targets.view(len(targets), -1).scatter_reduce_(1, cells, (gold.types + 1) * fits, "amax")
        targets.masked_fill_(~exists, -100)
        return nn.functional.cross_entropy(logits.flatten(0, 2), targets.flatten(), reduction="sum")

    def decode(self, states: Tensor, batch: Batch) -> list[np.ndarray]:
        """Each window's mentions in reading order, each as its own entity."""
        logits, exists = self(states, batch)
        odds = (logits[..., 1:] - logits[..., :1]).exp_().sum(-1)
        floor = 0.5 if self.nested else _MIN_PROBABILITY
        rows, starts, lengths = ((odds > floor / (1 - floor)) & exists).nonzero(as_tuple=True)
        types = logits[rows, starts, lengths, 1:].argmax(-1)
        found = torch.stack([rows, starts, starts + lengths, types], 1)
        found = found[odds[rows, starts, lengths].argsort(descending=True, stable=True)]

        taken = [0] * len(states)  # One bit for each word.
        chosen: list[list[list[int]]] = [[] for _ in states]
        for row, start, end, kind in found.tolist():
            bits = (2 << end) - (1 << start)
            if self.nested or not taken[row] & bits:
                taken[row] |= bits
                chosen[row].append([start, end, kind])
        return [as_rows(spans) for spans in chosen]
