"""The contenders, each behind the standard's names."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

import clwrap as cl


@dataclass
class Library:
    name: str
    xp: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    finish: Callable[[], object]
    extras: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """What the standard has no name for."""


def _clwrap(device: cl.Device) -> Library:
    import clwrap.array as xp

    rng = xp.random.default_rng(0, device)
    return Library(
        "clwrap",
        xp,
        lambda data: xp.asarray(data, device=device),
        xp.Array.read,
        rng.device.finish,
        {"copy": xp.Array.copy, "random": lambda count: rng.random(count, xp.float32)},
    )


def _numpy(device: cl.Device) -> Library:
    rng = np.random.default_rng(0)
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.copy(order="C"),
        "random": lambda count: rng.random(count, np.float32),
    }
    return Library("NumPy", np, np.asarray, np.asarray, lambda: None, extras)


def _cupy(device: cl.Device) -> Library:
    import cupy

    rng = cupy.random.default_rng(0)
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.copy(order="C"),
        "random": lambda count: rng.random(count, cupy.float32),
    }
    xp = SimpleNamespace(**{**vars(cupy), "cumulative_sum": cupy.cumsum})
    return Library("CuPy", xp, cupy.asarray, cupy.asnumpy, cupy.cuda.Device().synchronize, extras)


def _torch(device: cl.Device) -> Library:
    import torch

    renamed = {
        "cumulative_sum": lambda x, axis=0: torch.cumsum(x, axis),
        "sort": lambda x, axis=-1: torch.sort(x, dim=axis, stable=True).values,
        "argsort": lambda x, axis=-1: torch.argsort(x, dim=axis, stable=True),
        "var": lambda x, axis=None: torch.var(x, axis, correction=0),
        "max": lambda x, axis=(): torch.amax(x, axis),
        "permute_dims": torch.permute,
    }
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.clone(memory_format=torch.contiguous_format),
        "random": lambda count: torch.rand(count, device="cuda"),
    }
    return Library(
        "PyTorch",
        SimpleNamespace(**{**vars(torch), **renamed}),
        lambda data: torch.from_numpy(data).cuda(),
        lambda x: x.cpu().numpy(),
        torch.cuda.synchronize,
        extras,
    )


def _pyopencl(device: cl.Device) -> Library:
    import pyopencl
    from pyopencl import algorithm, array, clmath, clrandom, tools

    context = pyopencl.Context([pyopencl.Device.from_int_ptr(device.int_ptr)])
    queue = pyopencl.CommandQueue(context)
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    rng = clrandom.PhiloxGenerator(context, seed=0)
    sorters: list[Any] = []

    def sort(x: Any) -> Any:
        if not sorters:
            sorters.append(algorithm.RadixSort(context, "int *x", "x[i]", ["x"]))
        return sorters[0](x, key_bits=32, allocator=pool)[0][0]

    def above_half(x: Any) -> Any:
        kept, count, _ = algorithm.copy_if(x, "ary[i] > 0.5f")
        return kept[: int(count.get())]

    def random(count: int) -> Any:
        result = array.empty(queue, count, np.float32, allocator=pool)
        rng.fill_uniform(result)
        return result

    return Library(
        "PyOpenCL",
        SimpleNamespace(sum=array.sum, cumulative_sum=array.cumsum, exp=clmath.exp, sort=sort),
        lambda data: array.to_device(queue, data, allocator=pool),
        array.Array.get,
        queue.finish,
        {"copy": array.Array.copy, "random": random, "above_half": above_half},
    )


MAKERS = {"clwrap": _clwrap, "numpy": _numpy, "pyopencl": _pyopencl, "cupy": _cupy, "torch": _torch}


def installed(device: cl.Device) -> list[str]:
    """The modules that can compete on this device. CUDA's take their own first GPU."""
    names = list(MAKERS) if "NVIDIA" in device.platform.name else list(MAKERS)[:3]
    return [name for name in names if importlib.util.find_spec(name)]
