"""The contenders, each behind the standard's names."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

import clwrap as cl


@dataclass(eq=False)
class Library:
    name: str
    xp: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any, int], Any]
    """Every nth element of a vector, as a NumPy array."""
    finish: Callable[[], object]
    extras: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """What the standard has no name for."""
    fuse: Callable[[Any], Any] = lambda step: step
    """The decorator of a program's step."""

    def upload_all(self, inputs: Any) -> Any:
        """Upload the arrays in nested lists."""
        if isinstance(inputs, list):
            return [self.upload_all(each) for each in inputs]
        return self.upload(inputs) if isinstance(inputs, np.ndarray) else inputs


def has_cuda(device: cl.Device) -> bool:
    """If so, CuPy and PyTorch take their own first GPU."""
    return "NVIDIA" in device.platform.name


def _clwrap(device: cl.Device) -> Library:
    import clwrap.array as xp

    rng = xp.random.default_rng(0, device)
    return Library(
        "clwrap",
        xp,
        lambda data: xp.asarray(data, device=device),
        lambda x, step: x[::step].read(),
        rng.device.finish,
        {"copy": xp.Array.copy, "random": lambda count: rng.random(count, xp.float32)},
    )


def _fused(device: cl.Device) -> Library:
    plain = _clwrap(device)
    return replace(plain, name="fused", fuse=plain.xp.fuse)


def _numpy(device: cl.Device) -> Library:
    rng = np.random.default_rng(0)
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.copy(order="C"),
        "random": lambda count: rng.random(count, np.float32),
    }
    xp = SimpleNamespace(**{**vars(np), "argsort": lambda x: np.argsort(x, kind="stable")})
    return Library("NumPy", xp, np.array, lambda x, step: x[::step].copy(), lambda: None, extras)


def _cupy(device: cl.Device) -> Library:
    import cupy

    rng = cupy.random.default_rng(0)
    renamed = {
        "astype": cupy.ndarray.astype,
        "concat": cupy.concatenate,
        "cumulative_sum": cupy.cumsum,
    }
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.copy(order="C"),
        "random": lambda count: rng.random(count, cupy.float32),
    }
    return Library(
        "CuPy",
        SimpleNamespace(**{**vars(cupy), **renamed}),
        cupy.asarray,
        lambda x, step: cupy.asnumpy(x[::step]),
        cupy.cuda.Device().synchronize,
        extras,
    )


def _torch(device: cl.Device) -> Library:
    import torch

    place = torch.device("cuda" if has_cuda(device) else "cpu")
    # Its other functions take `axis` and `keepdims` as they are.
    renamed = {
        "argsort": lambda x, axis=-1: torch.argsort(x, dim=axis, stable=True),
        "astype": torch.Tensor.to,
        "concat": torch.cat,
        "cumulative_sum": lambda x, axis=0: torch.cumsum(x, axis),
        "max": torch.amax,
        "maximum": torch.clamp_min,  # which also takes a number
        "roll": lambda x, shift, axis: torch.roll(x, shift, axis),
        "sort": lambda x, axis=-1: torch.sort(x, dim=axis, stable=True).values,
        "var": lambda x, axis=None, keepdims=False: x.var(axis, correction=0, keepdim=keepdims),
    }
    extras: dict[str, Callable[..., Any]] = {
        "copy": lambda x: x.clone(memory_format=torch.contiguous_format),
        "random": lambda count: torch.rand(count, device=place),
    }
    return Library(
        "PyTorch",
        SimpleNamespace(**{**vars(torch), **renamed}),
        lambda data: torch.from_numpy(data).to(place, copy=True),
        lambda x, step: x[::step].to("cpu", copy=True).numpy(),
        torch.cuda.synchronize if has_cuda(device) else lambda: None,
        extras,
    )


def _torch_compile(device: cl.Device) -> Library:
    import torch

    def compile_afresh(step: Any) -> Any:
        torch.compiler.reset()  # or a program's second size would get slower code, for any size
        return torch.compile(step)

    return replace(_torch(device), name="torch.compile", fuse=compile_afresh)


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
        lambda x, step: x.get()[::step],
        queue.finish,
        {"copy": array.Array.copy, "random": random, "above_half": above_half},
    )


def _pyclesperanto(device: cl.Device) -> Library:
    import pyclesperanto as cle

    own = cle.select_device(device.name)
    cle.wait_for_kernel_to_finish(True, own)  # it has no other way to wait
    return Library(
        "clEsperanto", cle, cle.push, lambda x, step: cle.pull(x).ravel()[::step], lambda: None
    )


MAKERS = {
    "clwrap": _clwrap,
    "fused": _fused,
    "torch": _torch,
    "cupy": _cupy,
    "pyopencl": _pyopencl,
    "pyclesperanto": _pyclesperanto,
    "numpy": _numpy,
    "torch.compile": _torch_compile,
}


def default_rivals(device: cl.Device) -> list[str]:
    """Those installed. NumPy stands back for a rival on the GPU, as it would take most time."""
    on_gpu = ["torch", "cupy"] if has_cuda(device) else []
    rivals = [name for name in on_gpu if importlib.util.find_spec(name)] or ["numpy"]
    return [*rivals, *filter(importlib.util.find_spec, ["pyopencl", "pyclesperanto"])]
