"""SMHSA's encoder: a BiLSTM over word vectors and a character BiLSTM (Liu et al., 2020, Eq. 1 and 2)."""

import numpy as np
import torch
from torch import Tensor, nn

from kg_pipeline.models.batch import Batch, gather, pad, send
from kg_pipeline.models.config import ModelConfig
from kg_pipeline.models.layers.dropout import Dropout

_N_CHARACTERS, _CHARACTER_WIDTH, _MORPHOLOGY_WIDTH, _MAX_CHARACTERS = 512, 50, 100, 12


class BiLstm(nn.Module):
    """Reverses each row within its own length: as exact as packing, and much faster on a CPU."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_width, width // 2, batch_first=True)
        self.backwards = nn.LSTM(input_width, width // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """inputs: (batch, steps, input width). lengths: (batch,). Returns (batch, steps, width)."""
        mirror = (lengths[:, None] - 1 - torch.arange(inputs.shape[1], device=inputs.device)).clamp_min(0)
        backwards = gather(self.backwards(gather(inputs, mirror))[0], mirror)
        return torch.cat([self.forwards(inputs)[0], backwards], -1)


class LstmEncoder(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.width = config.architecture.lstm_width
        vector_width = config.encoder["hidden_size"]
        self.vectors = nn.Parameter(
            torch.empty(config.encoder["vocab_size"], vector_width), requires_grad=False
        )
        self.norm = nn.LayerNorm(vector_width)
        self.characters = nn.Embedding(_N_CHARACTERS, _CHARACTER_WIDTH)
        self.morphology = BiLstm(_CHARACTER_WIDTH, _MORPHOLOGY_WIDTH)
        self.context = BiLstm(vector_width + _MORPHOLOGY_WIDTH, self.width)
        self.dropout = Dropout(config.architecture.dropout)

    def forward(self, batch: Batch) -> Tensor:
        """Returns (batch, words, width). A word's vector is the normalised sum of its pieces' vectors."""
        vectors = nn.functional.embedding(batch.pieces, self.vectors)
        sums = nn.functional.pad(vectors.float().cumsum(1), (0, 0, 1, 0))
        words = self.norm(
            (gather(sums, batch.last_piece + 1) - gather(sums, batch.first_piece)).to(vectors.dtype)
        )
        inputs = self.dropout(torch.cat([words, self._spell(batch)], -1))
        states: Tensor = self.dropout(self.context(inputs, batch.word_mask.sum(1)))
        return states

    def _spell(self, batch: Batch) -> Tensor:
        """The last state in each direction over each distinct word's characters: (batch, words, width)."""
        distinct: dict[str, int] = {}
        rows = []
        for window in batch.windows:
            words, positions = window.words, window.positions
            spans = zip(words.starts[positions].tolist(), words.ends[positions].tolist(), strict=True)
            rows.append(np.array([distinct.setdefault(words.text[a:b], len(distinct)) for a, b in spans]))
        codes = np.array(list(distinct), f"<U{_MAX_CHARACTERS}").view(np.int32).reshape(len(distinct), -1)
        characters = send(codes, batch.device)
        lengths = (characters > 0).sum(1).clamp_min(1)
        states = self.morphology(self.characters(characters % _N_CHARACTERS), lengths)
        forwards, backwards = states.chunk(2, -1)
        spellings = torch.cat([gather(forwards, lengths[:, None] - 1)[:, 0], backwards[:, 0]], -1)
        return nn.functional.embedding(pad(rows, batch.device, multiple=batch.word_mask.shape[1]), spellings)
