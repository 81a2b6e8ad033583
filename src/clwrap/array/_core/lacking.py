"""What to say about one of NumPy's names that the arrays lack."""

from __future__ import annotations

_ON_THE_HOST = "Use NumPy's on x.read(), and upload the result with xp.asarray"
_DRAW_ON_THE_HOST = "Draw with NumPy, and upload with xp.asarray"
_INSTEAD = {
    "longdouble": "The widest float is float64",
    "clongdouble": "The widest complex type is complex128",
    "matrix": "Use an array of two axes, and @ for products",
    "ma": "Use NaNs with the nan... functions, or where=",
    "testing": "Use NumPy's on x.read()",
    "vectorize": "Write the function on whole arrays under xp.fuse, or as an ElementwiseKernel",
    "frompyfunc": "Write an ElementwiseKernel",
    "r_": "Use concatenate",
    "c_": "Use column_stack",
    "insert": "Use concatenate on the slices before and after",
    "choose": "Use select, or take_along_axis on a stack",
    "as_strided": "Use sliding_window_view or broadcast_to",
    "base": "To tell whether two arrays overlap, use shares_memory",
    "data": "x.buffer is its memory",
    "ctypes": "x.buffer.int_ptr is its memory's handle",
}


def lacking(owner: str, name: str, in_numpy: object) -> AttributeError:
    """For a name that `owner` does not have. `in_numpy` is the module or the class it mirrors."""
    if name.startswith("_") or name not in dir(in_numpy):
        return AttributeError(f"{owner} has no attribute {name!r}")
    instead = _INSTEAD.get(name, _DRAW_ON_THE_HOST if "random" in owner else _ON_THE_HOST)
    return AttributeError(f"{owner} lacks NumPy's {name}. {instead}")
