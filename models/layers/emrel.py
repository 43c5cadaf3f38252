"""EmRel's relation scorer: embedded relations, fusion and Tucker alignment (Xu et al., 2022)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kg_pipeline.models.config import ModelConfig
from kg_pipeline.models.layers.attention import attend
from kg_pipeline.models.layers.pairs import PairFeatures, mention_weights
from kg_pipeline.models.layers.scoring import Reading, Scores, Targets, entity_pair_index, nearness

_N_HEADS = 4
_EVIDENCE_WEIGHT = 0.5


class Attention(nn.Module):
    """Eq. 3, wrapped in a residual connection, a feed-forward layer and layer normalisation."""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        self.queries = nn.Linear(width, width)
        self.sources = nn.Linear(source_width, 2 * width)
        self.feed_forward = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, targets: Tensor, sources: Tensor, mask: Tensor | None = None) -> Tensor:
        """targets: (batch or 1, n, width). sources: (batch or 1, m, source width). mask: (batch, m)."""
        keys, values = self.sources(sources).chunk(2, -1)
        attended = targets + attend(self.queries(targets), keys, values, mask, _N_HEADS)
        result: Tensor = self.norm(attended + self.feed_forward(attended))
        return result


class Fusion(nn.Module):
    """Makes relations aware of the entities and the text, and entities of the relations (Eq. 4 to 6)."""

    def __init__(self, width: int, state_width: int) -> None:
        super().__init__()
        self.s2r, self.o2r, self.r2s, self.r2o = (Attention(width, width) for _ in range(4))
        self.c2r = Attention(width, state_width)
        self.norm = nn.LayerNorm(width)

    def forward(
        self,
        subjects: Tensor,
        relations: Tensor,
        objects: Tensor,
        states: Tensor,
        entity_mask: Tensor,
        word_mask: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """subjects, objects: (batch, entities, width). relations: (1, relations, width)."""
        fused = (
            self.s2r(relations, subjects, entity_mask)
            + self.o2r(relations, objects, entity_mask)
            + self.c2r(relations, states, word_mask)
        )
        return self.r2s(subjects, relations), self.norm(fused), self.r2o(objects, relations)


class TuckerCore(nn.Module):
    """The core tensor of Eq. 7, or with several groups the smaller cores of Eq. 9 and 10."""

    def __init__(self, width: int, n_groups: int) -> None:
        super().__init__()
        size = width // n_groups
        self.core = nn.Parameter(torch.randn(n_groups, size, size, size) * 0.05)
        """(groups, subject, object, relation)"""
        self.scale = 4 / size

    def forward(self, subjects: Tensor, objects: Tensor) -> Tensor:
        """Contract with (batch, entities, width) subjects and objects: (batch, subjects, objects, width)."""
        n_groups, size = self.core.shape[:2]
        subjects, objects = (x.unflatten(-1, (n_groups, size)) for x in (subjects * self.scale, objects))
        return torch.einsum(
            "bigor,bjgo->bijgr", torch.einsum("bigs,gsor->bigor", subjects, self.core), objects
        ).flatten(3)


class EmRelScorer(nn.Module):
    def __init__(self, config: ModelConfig, state_width: int) -> None:
        super().__init__()
        architecture, n_relations = config.architecture, len(config.schema.relations)
        width = architecture.relation_width
        self.roles = nn.Linear(architecture.mention_width, 2 * width)
        self.relations = nn.Parameter(torch.randn(n_relations, width))
        self.bias = nn.Parameter(torch.full((n_relations,), -6.5))
        self.fusion = Fusion(width, state_width) if architecture.fusion else None
        self.core = TuckerCore(width, architecture.n_groups) if architecture.alignment == "tucker" else None
        # Without alignment each relation has a bilinear form of its own, as in the paper's baseline.
        self.forms = None if self.core else nn.Parameter(torch.randn(n_relations, width, width) * 0.05)
        self.pairs = PairFeatures(architecture, state_width) if architecture.pair_width else None
        self.from_pairs = nn.Linear(architecture.pair_width, width) if self.pairs else None

    def forward(self, reading: Reading) -> Scores:
        batch, states, mentions, vectors = reading
        membership = mentions.membership()
        entities = (
            (membership.float() @ vectors.float().exp()).float().add(1e-9).log()
        )  # Log-sum-exp pooling.
        subjects, objects = self.roles(entities).chunk(2, -1)
        relations = self.relations[None]
        if self.fusion:
            subjects, relations, objects = self.fusion(
                subjects, relations, objects, states, membership.any(-1), batch.word_mask
            )

        aligned = [self.core(subjects, objects)] if self.core else []
        if self.pairs and self.from_pairs:
            pairs, support = self.pairs(reading, entities)
            aligned.append(self.from_pairs(pairs))
        else:
            support = nearness(mentions, batch)
        terms = []
        if aligned:
            joint = sum(aligned[1:], aligned[0])
            terms.append((joint.flatten(1, 2) @ relations.mT).unflatten(1, joint.shape[1:3]))
        if self.forms is not None:
            terms.append(torch.einsum("bis,rso,bjo->bijr", subjects, self.forms, objects))
        return Scores(sum(terms[1:], terms[0]).float() * relations.shape[-1] ** -0.5 * 2 + self.bias, support)

    def loss(self, reading: Reading, targets: Targets) -> Tensor:
        """Eq. 8, and a term that teaches the support to find the labelled evidence."""
        logits, support = self(reading)
        mentions = reading.mentions
        known = mentions.entity_pairs()[..., None] & (targets.triples >= 0)
        loss = (partial_label_loss(logits, targets) * known).sum()
        weights = (mention_weights(support, mentions) * targets.evidence).flatten(1)
        found = weights.new_zeros(len(weights), mentions.n_entities**2).scatter_add(
            1, entity_pair_index(mentions), weights
        )
        return loss - _EVIDENCE_WEIGHT * found.where(found > 1e-9, 1).log().sum()


def partial_label_loss(logits: Tensor, targets: Targets) -> Tensor:
    """Binary cross-entropy in which a true triple is labelled only with probability `coverage`.

    An unlabelled cell has probability 1 - coverage * p, so a confident find that the labels missed costs
    little. With full coverage this is plain binary cross-entropy.
    """
    missed = (1 - targets.coverage).clamp_min(1e-30).log()[:, None, None]
    true = targets.triples
    return functional.softplus(logits) - true * logits - (1 - true) * functional.softplus(logits + missed)
