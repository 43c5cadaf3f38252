"""BERT (Devlin et al., 2019), the bundled model's encoder, and RoBERTa, which has the same layers.

transformers has it too, but importing that takes longer than building a small graph.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from kg_pipeline.models.layers.attention import attend
from kg_pipeline.models.layers.dropout import Dropout


def is_plain_bert(config: Mapping[str, Any]) -> bool:
    return bool(
        config["model_type"] in ("bert", "roberta")
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class BertLayer(nn.Module):
    def __init__(self, config: Mapping[str, Any], dropout: float) -> None:
        super().__init__()
        width, inner_width = config["hidden_size"], config["intermediate_size"]
        self.n_heads: int = config["num_attention_heads"]
        self.attention_type: torch.dtype | None = None
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.expand = nn.Sequential(nn.Linear(width, inner_width), nn.GELU())
        self.contract = nn.Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        projected = self.project(states)
        queries, keys, values = projected.to(dtype=self.attention_type).chunk(3, -1)
        attended = self.merge(attend(queries, keys, values, mask, self.n_heads).to(projected.dtype))
        states = self.attention_norm(states + self.dropout(attended))
        output: Tensor = self.output_norm(states + self.dropout(self.contract(self.expand(states))))
        return output


class Bert(nn.Module):
    def __init__(self, config: Mapping[str, Any], dropout: float) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.vectors = nn.Parameter(torch.empty(config["vocab_size"], width))
        self.positions = nn.Parameter(torch.empty(config["max_position_embeddings"], width))
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(BertLayer(config, dropout) for _ in range(config["num_hidden_layers"]))

    def forward(self, pieces: Tensor, features: Tensor, mask: Tensor | None) -> Tensor:
        """pieces, mask: (batch, pieces). features, added to the embeddings, and the result: (.., width)."""
        embedded = (
            nn.functional.embedding(pieces, self.vectors) + self.positions[: pieces.shape[1]] + features
        )
        states: Tensor = self.dropout(self.norm(embedded))
        for layer in self.layers:
            states = layer(states, mask)
        return states

    def load_pretrained(self, model: Any) -> None:
        """Take the weights of a transformers `BertModel` or `RobertaModel`."""
        source = model.state_dict()
        first_position = model.config.pad_token_id + 1 if model.config.model_type == "roberta" else 0
        weights = {
            "vectors": source["embeddings.word_embeddings.weight"],
            "positions": source["embeddings.position_embeddings.weight"].roll(-first_position, 0)
            + source["embeddings.token_type_embeddings.weight"][0],
        }
        sources = {
            "project": ["attention.self.query", "attention.self.key", "attention.self.value"],
            "merge": ["attention.output.dense"],
            "attention_norm": ["attention.output.LayerNorm"],
            "expand.0": ["intermediate.dense"],
            "contract": ["output.dense"],
            "output_norm": ["output.LayerNorm"],
        }
        for kind in ("weight", "bias"):
            weights[f"norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"]
            for i in range(len(self.layers)):
                for name, parts in sources.items():
                    tensors = [source[f"encoder.layer.{i}.{part}.{kind}"] for part in parts]
                    weights[f"layers.{i}.{name}.{kind}"] = torch.cat(tensors)
        self.load_state_dict(weights)
