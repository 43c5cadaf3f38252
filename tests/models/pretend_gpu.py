"""Run the CUDA branches on a CPU, and fail where CUDA would: on tensors of two devices in one operation."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA = torch.device("cuda")
_MAY_MIX = {"__getitem__", "__setitem__", "copy_", "__set__", "_has_compatible_shallow_copy_type"}


def _is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "is_on_gpu", False)


def _is_cuda(value):
    return isinstance(value, torch.device) and value.type == "cuda"


class PretendGpu(TorchFunctionMode):
    """Tensors stay in main memory, and those that were sent to the GPU carry a mark on their storage."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
        reads_gpu, is_sent = any(map(_is_on_gpu, tensors)), any(map(_is_cuda, leaves))
        if name == "pin_memory":
            return args[0].clone()
        if name == "_parse_to" or not (reads_gpu or is_sent):
            return function(*args, **kwargs)
        if name == "__get__" and function.__self__ in (Tensor.device, Tensor.is_cpu):
            return CUDA if function.__self__ is Tensor.device else False
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError("A CUDA tensor cannot be turned into an array.")
        if reads_gpu and name not in _MAY_MIX and any(t.dim() and not _is_on_gpu(t) for t in tensors):
            raise RuntimeError(f"{name} got tensors on two devices.")
        args, kwargs = tree_map(
            lambda value: torch.device("cpu") if _is_cuda(value) else value, (args, kwargs)
        )
        result = function(*args, **kwargs)
        for leaf in tree_leaves(result):
            if isinstance(leaf, Tensor):
                leaf.untyped_storage().is_on_gpu = True
        return result
