"""From a scorer's logits to each window's triples, with no loop over pairs."""

import math
from typing import NamedTuple

import numpy as np
import torch

from kg_pipeline.models.config import ModelConfig
from kg_pipeline.models.layers.scoring import Reading, Scores, best_mention_pairs


class Found(NamedTuple):
    """One window's triples."""

    triples: np.ndarray
    """Rows of subject mention, relation and object mention."""
    confidences: np.ndarray


NOTHING = Found(np.empty((0, 3), np.int64), np.empty(0))


class Decoder:
    def __init__(self, config: ModelConfig, device: torch.device) -> None:
        schema = config.schema
        self._calibration = config.calibration
        types = {entity_type.name: i for i, entity_type in enumerate(schema.entity_types)}
        numbers = {relation.name: i for i, relation in enumerate(schema.relations)}
        allowed = np.zeros((len(types), len(types), len(numbers)), bool)
        mirrors = {i: i for i, relation in enumerate(schema.relations) if relation.symmetric}
        for i, relation in enumerate(schema.relations):
            allowed[..., i] = not relation.signatures
            for subject, object_ in relation.signatures:
                allowed[types[subject], types[object_], i] = True
            if relation.inverse_of is not None:
                mirrors[numbers[relation.inverse_of]] = i
        self._allowed = torch.from_numpy(allowed).to(device)
        self._kept, self._mirrors = torch.tensor(
            [list(mirrors), list(mirrors.values())], dtype=torch.long, device=device
        )
        self._is_stored = torch.tensor([r.inverse_of is None for r in schema.relations], device=device)
        self._is_symmetric = torch.tensor([r.symmetric for r in schema.relations], device=device)

    def __call__(self, reading: Reading, scores: Scores, threshold: float, *, fold: bool) -> list[Found]:
        """With `fold`, a fact and its mirror image are one triple, with the higher of their scores."""
        mentions, logits = reading.mentions, scores.logits
        if fold:
            logits[..., self._kept] = torch.maximum(
                logits[..., self._kept], logits[..., self._mirrors].transpose(1, 2)
            )
        scale, shift = self._calibration
        bounded = max(threshold - 1e-4, 1e-6)  # Confidences are rounded, some of them upwards.
        rows, subjects, objects, relations = (
            logits >= (math.log(bounded / (1 - bounded)) - shift) / scale
        ).nonzero(as_tuple=True)

        membership = mentions.membership()
        votes = membership.float() @ torch.nn.functional.one_hot(mentions.types, len(self._allowed)).float()
        types = votes.argmax(-1)
        keep = (
            mentions.entity_pairs()[rows, subjects, objects]
            & self._allowed[types[rows, subjects], types[rows, objects], relations]
        )
        if fold:
            keep &= self._is_stored[relations] & (~self._is_symmetric[relations] | (subjects < objects))
        pairs = best_mention_pairs(scores.support, mentions)[rows, subjects * mentions.n_entities + objects]
        n_mentions = mentions.mask.shape[1]
        table = torch.stack([rows, pairs // n_mentions, relations, pairs % n_mentions], 1)[keep].numpy(
            force=True
        )
        confidences = (
            (logits[rows, subjects, objects, relations][keep].double() * scale + shift)
            .sigmoid()
            .numpy(force=True)
        )
        cuts = table[:, 0].searchsorted(np.arange(1, len(logits)))
        return list(
            map(Found, np.split(table[:, 1:], cuts), np.split(confidences.round(4), cuts), strict=True)
        )
