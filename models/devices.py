"""Which device a model runs on. Imports torch only where there may be a GPU."""

import ctypes
import re
import sys

from kg_pipeline.models.errors import KgError


def count_gpus(device: str) -> int:
    """How many GPUs `device` stands for: auto, cpu, cuda or cuda:N. Asking for a missing one is an error."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise KgError(f'There is no device "{device}". Choose auto, cpu, cuda or cuda:N.')
    if device == "cpu":
        return 0
    n_gpus = _n_gpus()
    index = device.partition(":")[2]
    if device != "auto" and n_gpus <= int(index or 0):
        raise KgError(f"--device {device} was asked for, but torch finds {n_gpus} GPUs. Use --device cpu.")
    return 1 if index else n_gpus


def choose(device: str) -> str:
    """The torch device to use."""
    if not count_gpus(device):
        return "cpu"
    return "cuda" if device == "auto" else device


def _n_gpus() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    # The count alone includes GPUs whose driver is too old for this torch.
    return torch.cuda.device_count() if torch.cuda.is_available() else 0
