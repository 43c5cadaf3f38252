"""What the text says of a pair of entities, beyond the two entities themselves."""

import torch
from torch import Tensor, nn

from kg_pipeline.models.batch import Mentions
from kg_pipeline.models.config import Architecture
from kg_pipeline.models.layers.attention import MASKED, split_heads
from kg_pipeline.models.layers.scoring import Reading, entity_pair_index, masked_pairs, nearness

_N_HEADS, _CONTEXT_WIDTH, _HOP_WIDTH, _MATCH_WIDTH = 4, 128, 48, 32
_N_DISTANCES = 17
_N_BUCKETS = 3 * _N_DISTANCES


def _buckets(words: Tensor, sentences: Tensor) -> Tensor:
    """Signed distances in words, on a log scale, within one sentence, two in a row, or further."""
    size = (words.abs() + 0.5).log2().add_(1).long().clamp_(0, _N_DISTANCES // 2)
    return size * words.sign() + _N_DISTANCES // 2 + _N_DISTANCES * sentences.abs().clamp_max(2)


def mention_weights(support: Tensor, mentions: Mentions) -> Tensor:
    """Softmax over the pairs of mentions of each pair of entities: (batch, mentions, mentions)."""
    index = entity_pair_index(mentions)
    odds = masked_pairs(support.clamp(-30, 30).exp(), mentions, 0)
    totals = odds.new_zeros(len(odds), mentions.n_entities**2).scatter_add(1, index, odds)
    return (odds / totals.gather(1, index).clamp_min(1e-14)).view_as(support)


class _SharedContext(nn.Module):
    """The words that both entities attend to, after ATLOP's localised context (Zhou et al., 2021)."""

    def __init__(self, state_width: int, mention_width: int) -> None:
        super().__init__()
        self.queries = nn.Linear(mention_width, 2 * _CONTEXT_WIDTH)
        self.words = nn.Linear(state_width, 2 * _CONTEXT_WIDTH)
        # Attention starts out near the mention: from sharply so in the first head to hardly in the last.
        steps = (torch.arange(_N_BUCKETS) % _N_DISTANCES - _N_DISTANCES // 2).abs() + torch.arange(
            _N_BUCKETS
        ) // _N_DISTANCES * 2
        self.bias = nn.Parameter(-steps[:, None] * torch.tensor([0.8, 0.5, 0.3, 0.1]).repeat(2))

    def forward(self, reading: Reading, membership: Tensor) -> Tensor:
        """Returns (batch, subjects, objects, width)."""
        batch, states, mentions, vectors = reading
        positions = torch.arange(states.shape[1], device=states.device)
        distances = (positions - mentions.ends[..., None]).clamp_min(0) + (
            positions - mentions.starts[..., None]
        ).clamp_max(0)
        buckets = _buckets(
            distances, batch.sentences[:, None] - batch.sentences.gather(1, mentions.starts)[..., None]
        )
        bias = self.bias.T.index_select(1, buckets.flatten()).unflatten(1, buckets.shape).transpose(0, 1)

        keys, values = (split_heads(x, _N_HEADS) for x in self.words(states).chunk(2, -1))
        queries = split_heads(self.queries(vectors), 2 * _N_HEADS) * keys.shape[-1] ** -0.5
        logits = queries @ keys.mT.repeat(1, 2, 1, 1) + bias + ~batch.word_mask[:, None, None] * MASKED
        subjects, objects = (membership[:, None] @ logits.softmax(-1)).chunk(2, 1)
        both = (subjects[:, :, :, None] * objects[:, :, None]).flatten(2, 3)
        context = (both @ values) / ((subjects @ objects.mT).flatten(2)[..., None] + 1e-9)
        return torch.unflatten(context.transpose(1, 2).flatten(2), 1, (mentions.n_entities, -1))


class _Hop(nn.Module):
    """Lets (i, j) learn from (j, i), and from every path (i, k), (k, j)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * _HOP_WIDTH)
        self.hidden = nn.Linear(width + 2 * _HOP_WIDTH, width)
        self.output = nn.Linear(width, width)

    def forward(self, pairs: Tensor, mask: Tensor) -> Tensor:
        """pairs: (batch, subjects, objects, width). mask: (batch, subjects, objects)."""
        normed = self.norm(pairs)
        projected = self.project(normed)
        steps = (
            ((projected[..., _HOP_WIDTH:] - 0.5).relu() * mask[..., None]).permute(0, 3, 1, 2).contiguous()
        )
        first, second = steps.chunk(2, 1)
        paths = (first @ second).add(1).log().permute(0, 2, 3, 1)
        mirrored = projected[..., :_HOP_WIDTH].transpose(1, 2)
        hidden = self.hidden(torch.cat([normed.to(paths.dtype), paths, mirrored], -1))
        updated: Tensor = pairs + self.output(hidden.relu())
        return updated


class PairFeatures(nn.Module):
    def __init__(self, architecture: Architecture, state_width: int) -> None:
        super().__init__()
        width, mention_width = architecture.pair_width, architecture.mention_width
        self.entities = nn.Linear(mention_width, 2 * width)
        self.mentions = nn.Linear(mention_width, 2 * (width + _MATCH_WIDTH))
        self.support_bias = nn.Parameter(torch.zeros(_N_BUCKETS))
        self.context = _SharedContext(state_width, mention_width)
        self.mix = nn.Linear(_CONTEXT_WIDTH + _N_BUCKETS, width)
        self.hops = nn.ModuleList(_Hop(width) for _ in range(architecture.n_hops))
        self.norm = nn.LayerNorm(width)

    def forward(self, reading: Reading, entities: Tensor) -> tuple[Tensor, Tensor]:
        """entities: (batch, entities, width). Returns (batch, subjects, objects, width), and the support."""
        batch, _, mentions, vectors = reading
        n_entities = mentions.n_entities
        membership = mentions.membership().float()
        projected = self.mentions(vectors)
        queries, keys = projected[..., : 2 * _MATCH_WIDTH].chunk(2, -1)
        as_subject, as_object = projected[..., 2 * _MATCH_WIDTH :].chunk(2, -1)

        sentences = batch.sentences.gather(1, mentions.starts)
        gaps = (mentions.starts[:, None] - mentions.ends[:, :, None]).clamp_min(0)
        buckets = _buckets(gaps - gaps.mT, sentences[:, None] - sentences[:, :, None])
        support = (
            (queries @ keys.mT).float() * _MATCH_WIDTH**-0.5
            + self.support_bias.index_select(0, buckets.flatten()).view_as(buckets)
            + nearness(mentions, batch)
        )
        weights = mention_weights(support, mentions)

        # Each pair of entities takes the weighted mean of its pairs of mentions, and of their distances.
        subject_weights = membership[:, :, None] * (weights @ membership.mT).mT[:, None]
        object_weights = membership[:, None] * (membership @ weights)[:, :, None]
        both = torch.cat([subject_weights, object_weights], -1).flatten(1, 2) @ torch.cat(
            [as_subject, as_object], 1
        )
        cells = entity_pair_index(mentions) * _N_BUCKETS + buckets.flatten(1)
        distances = weights.new_zeros(len(cells), n_entities**2 * _N_BUCKETS).scatter_add(
            1, cells, weights.flatten(1)
        )
        distances = distances.view(-1, n_entities, n_entities, _N_BUCKETS)

        subjects, objects = self.entities(entities).chunk(2, -1)
        pairs = self.mix(torch.cat([self.context(reading, membership), 2 * distances], -1))
        pairs = pairs + both.view_as(pairs) + subjects[:, :, None] + objects[:, None]
        mask = mentions.entity_pairs()
        for hop in self.hops:
            pairs = hop(pairs, mask)
        return self.norm(pairs), support
