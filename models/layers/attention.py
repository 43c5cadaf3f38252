"""Multi-head attention (Vaswani et al., 2017)."""

import torch
from torch import Tensor
from torch.nn import functional

MASKED = -1e4
"""A logit that softmax ignores, and that half precision can hold."""


def split_heads(values: Tensor, n_heads: int) -> Tensor:
    """(batch, n, width) to (batch, heads, n, width / heads)."""
    return torch.unflatten(values, -1, (n_heads, -1)).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, n_heads: int) -> Tensor:
    """queries: (batch or 1, n, width). keys, values: (batch or 1, m, width). mask of keys: (batch, m)."""
    queries, keys, values = (split_heads(x, n_heads) for x in (queries, keys, values))
    bias = None if mask is None else (~mask[:, None, None] * MASKED).to(queries.dtype)
    mixed: Tensor
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # With heads this narrow, plain products are faster than torch's fused kernel.
        logits = (queries * queries.shape[-1] ** -0.5) @ keys.mT
        mixed = (logits if bias is None else logits.add_(bias)).softmax(-1) @ values
    else:
        queries, keys, values = (
            x.expand(max(len(queries), len(keys)), -1, -1, -1) for x in (queries, keys, values)
        )
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias)
    return mixed.transpose(1, 2).flatten(2)
