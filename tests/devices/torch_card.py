"""A stand-in for torch's CUDA. It computes on the processor, and keeps CUDA's rules of place."""

import weakref

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA = torch.device("cuda", 0)
OUT_OF_MEMORY = "CUDA out of memory. Tried to allocate 2.00 GiB.\nSee the documentation."
_PRODUCTS = {"linear", "matmul"}
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"}
_INDEXING = {"__getitem__", "__setitem__"}


class TorchCard(TorchFunctionMode):
    """A tensor is on the card if its storage is. Mixing places, or `numpy()` there, is an error.

    Those errors are no `RuntimeError`, so that no fallback hides them.
    """

    def __init__(self):
        super().__init__()
        self.storages = weakref.WeakSet()
        self.products = []
        """The shape and type of the input of each matrix product that ran on the card."""
        self.uploads = 0
        self.before_product = self.before_upload = lambda: None
        self.overflows = False
        self.error = None
        """Once set, every use of the card raises it."""

    def holds(self, tensor):
        return not tensor.is_mkldnn and tensor.untyped_storage() in self.storages

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            return self._attribute(function, *args)
        if name in ("to", "cpu"):
            return self._moved(args[0], *args[1:] or ["cpu"] * (name == "cpu"), **kwargs)
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, Tensor)]
        if name in _MAY_MIX:
            return function(*args, **kwargs)
        if name in _INDEXING and self.holds(args[0]):  # its indices may be anywhere
            tensors = [one for one in (args[0], *args[2:]) if isinstance(one, Tensor)]
        on_card = any(map(self.holds, tensors))
        if kwargs.get("device") is not None:
            on_card, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", "cpu"
            if name == "as_tensor":  # or it would share the caller's memory
                function = torch.tensor
        elif on_card:
            assert name not in ("numpy", "__array__"), "a CUDA tensor was given to NumPy"
            assert all(self.holds(one) or not one.ndim for one in tensors), f"{name} mixes devices"
        if not on_card:
            return function(*args, **kwargs)
        self._use()
        if name in _PRODUCTS:
            self.before_product()
            self.products.append((args[0].shape, args[0].dtype))
        result = function(*args, **kwargs)
        return self._placed(result * torch.inf if self.overflows and name == "linear" else result)

    def _attribute(self, getter, tensor):
        value = getter(tensor)
        if not self.holds(tensor):
            return value
        return CUDA if isinstance(value, torch.device) else self._placed(value)

    def _moved(self, tensor, *args, copy=False, **kwargs):
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        was_there = self.holds(tensor)
        goes_there = device.type == "cuda" if device else was_there
        if was_there or goes_there:
            self._use()
        if goes_there and not was_there:
            self.before_upload()
            self.uploads += 1
        moved = tensor.to(dtype or tensor.dtype, copy=copy or was_there != goes_there)
        return self._placed(moved) if goes_there else moved

    def _placed(self, result):
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor):
                self.storages.add(tensor.untyped_storage())
        return result

    def _use(self):
        if self.error:
            raise RuntimeError(self.error)

    def fill_up(self, products=None, uploads=None):
        """Run out of memory after so many more products, or uploads."""
        counts = len(self.products) + (products or 0), self.uploads + (uploads or 0)

        def check():
            if len(self.products) >= counts[0] and self.uploads >= counts[1]:
                raise torch.OutOfMemoryError(OUT_OF_MEMORY)

        setattr(self, "before_upload" if products is None else "before_product", check)

    def break_down(self, products):
        """After so many more products, fail at everything for good."""
        count = len(self.products) + products

        def check():
            if len(self.products) >= count:
                self.error = "CUDA error: an illegal memory access was encountered"
                self._use()

        self.before_product = check
