"""The narrowest arithmetic that each device is fast at."""

import ctypes
import os
import platform

import torch
from torch import nn

from kg_pipeline.models.layers.bert import BertLayer
from kg_pipeline.models.layers.int8 import Int8Linear
from kg_pipeline.models.network import Network

_MIN_INT8_WEIGHTS = 20_000
"""Rounding the inputs of a smaller layer takes longer than it saves."""


def keep_kernels_and_memory() -> None:
    """Stop oneDNN from dropping compiled kernels, and glibc from returning each large tensor's pages."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would compile one for each shape of batch.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "6144")
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 29)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def speed_up(network: Network, device: torch.device) -> None:
    """Prepare a trained network for inference."""
    keep_kernels_and_memory()
    if device.type == "cuda":
        network.encoder.half()
    elif torch.cpu.get_capabilities().get("avx2") and torch.backends.mkldnn.is_available():
        _quantize(network)
        for layer in network.encoder.modules():
            if isinstance(layer, BertLayer) and has_bfloat16(device):
                layer.attention_type = torch.bfloat16


def _quantize(module: nn.Module) -> None:
    capabilities = torch.cpu.get_capabilities()
    has_vnni = bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and child.weight.numel() >= _MIN_INT8_WEIGHTS:
            setattr(module, name, Int8Linear(child, has_vnni=has_vnni))
        else:
            _quantize(child)
