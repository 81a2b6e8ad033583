"""What to say about one of NumPy's or CuPy's names that the arrays lack."""

from __future__ import annotations

import inspect

_ON_THE_HOST = "Use NumPy's on x.read(), and upload the result with xp.asarray"
_DRAW_ON_THE_HOST = "Draw with NumPy, and upload with xp.asarray"
_INSTEAD = {
    "longdouble": "The widest float is float64",
    "clongdouble": "The widest complex type is complex128",
    "matrix": "Use an array of two axes, and @ for products",
    "ma": "Use NaNs with the nan... functions, or where=",
    "vectorize": "Write the function on whole arrays under xp.fuse, or as an ElementwiseKernel",
    "frompyfunc": "Write an ElementwiseKernel",
    "insert": "Use concatenate on the slices before and after",
    "choose": "Use select, or take_along_axis on a stack",
    "reduceat": "Use at, with the number of its segment for each element",
    "base": "To tell whether two arrays overlap, use shares_memory",
    "data": "x.buffer is its memory",
    "ctypes": "x.buffer.int_ptr is its memory's handle",
}
_IN_OPENCL_C = "Rewrite the source in OpenCL C, for clwrap.Program(x.device.context, source)"
_NO_POOL_OBJECT = "Each queue has a pool, which xp.free_unused_memory() empties"
_NO_PLANS = "Transforms keep their own plans, so drop this and any plan="
_INSTEAD_OF_CUPYS = {
    "clwrap.array": {
        "RawKernel": _IN_OPENCL_C,
        "RawModule": _IN_OPENCL_C,
        "cuda": "xp.default_device chooses a device or a queue, and x.device.finish() waits for it",
        "get_default_memory_pool": _NO_POOL_OBJECT,
        "get_default_pinned_memory_pool": _NO_POOL_OBJECT,
        "is_available": "Test clwrap.devices()",
    },
    "clwrap.array.fft": {"config": _NO_PLANS, "get_fft_plan": _NO_PLANS},
}


def lacking(owner: str, name: str, in_numpy: object) -> AttributeError:
    """For a name that `owner` does not have. `in_numpy` is the module or the class it mirrors."""
    if instead := _INSTEAD_OF_CUPYS.get(owner, {}).get(name):
        return AttributeError(f"{owner} lacks CuPy's {name}. {instead}")
    if name.startswith("_") or name not in dir(in_numpy):
        return AttributeError(f"{owner} has no attribute {name!r}")
    instead = _INSTEAD.get(name, _DRAW_ON_THE_HOST if "random" in owner else _ON_THE_HOST)
    return AttributeError(f"{owner} lacks NumPy's {name}. {instead}")


class _Lacking:
    def __init__(self, name: str, in_numpy: type) -> None:
        self._name, self._in_numpy = name, in_numpy
        self.__doc__ = "NumPy has this, and clwrap does not."  # `help` lists it among the methods

    def __get__(self, instance: object, owner: type) -> object:
        raise lacking(f"clwrap's {self._in_numpy.__name__}", self._name, self._in_numpy)


def explain_lacking(owner: type, in_numpy: type) -> None:
    """Make the attributes that a class lacks say so. A `__getattr__` would slow all the others."""
    own = {*dir(owner), *inspect.get_annotations(owner)}
    for name in dir(in_numpy):
        if not name.startswith("_") and name not in own:
            setattr(owner, name, _Lacking(name, in_numpy))
