"""The main table and the sweep. Each job is Python source, which every library runs."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from libraries import Library
from rows import Call, Row, close, uniform_too


class Job(NamedTuple):
    code: str
    """Of the inputs x and y. `n` is the side of a square with as many elements."""
    shape: str = "-1"
    dtype: str = "float32"
    passes: float = 0
    """How many arrays of the inputs' size it must at least read or write."""
    name: str = ""
    fused: bool = False
    pyopencl: str | None = None
    """PyOpenCL's code, if it can do the job. An empty one stands for `code`."""

    @property
    def label(self) -> str:
        return self.name or f"{self.code}, {self.dtype} ({self.shape})"


SQUARE = "n, n"
STENCIL = "0.25 * (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2])"

MAIN = [
    Job("copy(x)", passes=2, name="copy", pyopencl=""),
    Job("x + y", passes=3, name="x + y", pyopencl=""),
    Job("2*x + y*y", passes=3, name="2*x + y*y, fused", fused=True, pyopencl=""),
    Job(STENCIL, SQUARE, passes=2, name="stencil, fused", fused=True),
    Job("xp.exp(x)", passes=2, name="exp", pyopencl=""),
    Job("xp.sum(x)", passes=1, name="sum", pyopencl=""),
    Job("xp.sum(x, axis=0)", SQUARE, passes=1, name="sum, axis 0"),
    Job("xp.sum(x, axis=1)", SQUARE, passes=1, name="sum, axis 1"),
    Job("xp.sum(x, axis=0)", "-1, 4", passes=1, name="sum of 4 columns"),
    Job("xp.var(x)", passes=1, name="var"),
    Job("xp.argmax(x)", passes=1, name="argmax"),
    Job("copy(x.T)", SQUARE, passes=2, name="copy of a transpose"),
    Job("xp.cumulative_sum(x)", passes=2, name="cumulative_sum", pyopencl=""),
    Job("x[x > 0.5]", passes=1.5, name="x[x > 0.5]", pyopencl="above_half(x)"),
    Job("xp.sort(x)", dtype="int32", passes=2, name="sort of int32", pyopencl=""),
    Job("xp.sort(x)", SQUARE, passes=2, name="sort of each row"),
    Job("random(n * n)", passes=1, name="random", pyopencl=""),
    Job("x @ y", "n // 2, n // 2", name="matmul"),
    Job("x + x", "1024", name="s + s of 1,024", pyopencl=""),
]

_DTYPES = ("int8", "int16", "float64", "complex128")
_MATRICES = ("-1, 3", "3, -1", "-1, 33", "33, -1", "-1, 1000", "n - 1, n - 3")

# Awkward layouts and dtypes, at which a library can be far slower than at its best.
SWEEP = [
    *(Job(code, dtype=dtype) for code in ("x + y", "xp.sum(x)") for dtype in _DTYPES),
    *(Job("copy(x.T)", SQUARE, dtype) for dtype in _DTYPES),
    *(Job("xp.sum(x, axis=0)", SQUARE, dtype) for dtype in _DTYPES),
    *(Job("xp.cumulative_sum(x)", dtype=dtype) for dtype in ("int8", "float64")),
    *(Job("xp.sort(x)", dtype=dtype) for dtype in ("int8", "float64")),
    *(Job("x @ y", "n // 4 - 1, n // 4 - 1", dtype) for dtype in ("float32", "float64")),
    *(Job("x[1:] + y[:-1]", dtype=dtype) for dtype in ("int8", "float32")),
    *(Job("x + y[:1]", shape) for shape in ("-1, 3", "n - 1, n - 3")),
    *(Job("x + y[:, :1]", shape) for shape in ("-1, 3", "n - 1, n - 3")),
    *(Job("copy(x.T)", shape) for shape in _MATRICES[:4]),
    *(Job(f"xp.sum(x, axis={axis})", shape) for axis in (0, 1) for shape in _MATRICES),
    *(Job(f"xp.cumulative_sum(x, axis={a})", s) for a in (0, 1) for s in _MATRICES[2:]),
    *(Job(f"xp.{name}(x, axis={a})", SQUARE) for name in ("var", "argmax") for a in (0, 1)),
    *(Job("xp.sort(x)", shape) for shape in ("-1, 33", "-1, 1000")),
    Job("x + y.T", "n - 1, n - 1"),
    Job("x.T + y.T", "n - 1, n - 3"),
    Job("x[::2] + y[1::2]"),
    Job("x > y"),
    Job("xp.sum(x[1:])"),
    Job("xp.sum(x[:, 1:-1])", SQUARE),
    Job("xp.max(x)", dtype="int8"),
    Job("xp.sum(x, axis=1)", "-1, 64, 5"),
    Job("xp.argsort(x)"),
    Job("x @ y[0]", SQUARE),
    Job("x.T @ y", "-1, 16"),
    Job("x @ y", "-1, 8, 8"),
]


@functools.lru_cache(maxsize=4)
def elements(count: int, dtype: str, seed: int) -> Any:
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "i":
        return rng.integers(0, np.iinfo(dtype).max, count, dtype)
    real = np.finfo(dtype).dtype
    return rng.random(count * np.dtype(dtype).itemsize // real.itemsize, real).view(dtype)


@functools.lru_cache(maxsize=16)
def uploaded(library: Library, count: int, dtype: str, seed: int) -> Any:
    """No job writes to its inputs, so all can view the same ones."""
    return library.upload(elements(count, dtype, seed))


def call_for(job: Job, side: int, library: Library) -> Call | None:
    code = job.code
    if library.name == "PyOpenCL":
        if job.pyopencl is None:
            return None
        code = job.pyopencl or code
    function = eval(f"lambda x, y=None: {code}", {"xp": library.xp, "n": side, **library.extras})
    if job.fused and library.name == "clwrap":
        function = library.xp.fuse(function)
    shape = list(eval(f"({job.shape},)", {"n": side}))
    if -1 in shape:
        shape[shape.index(-1)] = side * side // -math.prod(shape)
    seeds = range(2 if "y" in job.code.replace("copy", "") else 1)
    lines = [uploaded(library, side * side, job.dtype, seed) for seed in seeds]
    return functools.partial(
        function, *(line[: math.prod(shape)].reshape(*shape) for line in lines)
    )


def row_for(job: Job, side: int) -> Row:
    agree = uniform_too if job.code.startswith("random") else close
    long_sum = job.dtype == "float32" and "sum(x" in job.code
    return Row(job.label, functools.partial(call_for, job, side), agree, job.passes, long_sum)


def main_rows(side: int) -> Iterator[Row]:
    for job in MAIN:
        yield row_for(job, side)


def sweep_rows(side: int, has_doubles: bool) -> Iterator[Row]:
    for job in sorted(SWEEP, key=lambda job: job.dtype):
        is_wide = np.dtype(job.dtype).itemsize > 4
        if has_doubles or job.dtype not in ("float64", "complex128"):
            yield row_for(job, side // 2 if is_wide else side)
