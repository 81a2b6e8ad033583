"""Running Fourier transforms, one axis after another."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

from clwrap.array._algorithms.fft.planner import Transform, plan_fft
from clwrap.array._core.array import Array, Out, expect_array, new_array
from clwrap.array._core.dtypes import COMPLEX64, COMPLEX128, FLOAT16, DType, promote, real_part
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import check_holds, deliver, prepare_write
from clwrap.array._dispatch.function import converted, filled
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._planning.executable import prepare

Kind = Literal["complex", "from real", "to real"]
Request = tuple[Kind, int, int | None]
"""The transform of an axis, with its length unless that is the default."""

_NORMS = (None, "backward", "ortho", "forward")


class _Step(NamedTuple):
    transform: Transform
    target: Layout


class _Recipe(NamedTuple):
    source_dtype: DType
    steps: tuple[_Step, ...]
    result: Layout


def transformed(
    x: Array, requests: tuple[Request, ...], norm: str | None, out: Out, *, is_inverse: bool
) -> Array:
    if norm not in _NORMS:
        raise ValueError(f'norm must be "backward", "ortho" or "forward", got {norm!r}')
    if not requests:
        return deliver(x, out)
    stream = x._layout.stream
    dtype, steps, result = stream.calls(_new_recipe, x._layout, requests, norm, is_inverse)
    if out is not None:
        check_holds(expect_array(out, "out=")._layout, result)
    if not x.size:
        return deliver(filled(result, 0), out)
    source = converted(x, dtype)
    for step in steps:
        if out is not None and step is steps[-1] and _can_write(out, step.target, source):
            prepare_write(out)
            target = out
        elif source is not x and source._layout is step.target:
            target = source
        else:
            target = new_array(step.target)
        problem = step.transform, source._layout, step.target, source is target, _is_aligned(source)
        stream.plans(prepare, plan_fft, *problem).run_on([source._values, target._values])
        source = target
    if source is out:
        return source
    return deliver(source if source._layout is result else source.astype(result.dtype), out)


def _is_aligned(x: Array) -> bool:
    """Whether a kernel can take its first real numbers as a complex one."""
    return x._values[1] % 2 == 0 or x.dtype.kind == "c"


def _can_write(out: Array, layout: Layout, source: Array) -> bool:
    """Whether the last pass can store its results in `out` itself."""
    if out._layout is not layout or not _is_aligned(out):
        return False
    return source is out or not overlap(source, out)


def _new_recipe(
    stream: Stream, x: Layout, requests: tuple[Request, ...], norm: str | None, is_inverse: bool
) -> _Recipe:
    first_kind = requests[0][0]
    if first_kind == "from real" and x.dtype.kind == "c":
        raise TypeError(f"this transform is of real numbers, got {x.dtype}. Use fft, or x.real")
    is_float = x.dtype.kind in "fc"
    dtype = promote([x.dtype, COMPLEX64]) if is_float else stream.narrowed(COMPLEX128)
    shape, steps = x.shape, []
    for kind, axis, length in requests:
        axis = axis_index(axis, len(shape))
        if length is None:
            length = 2 * (shape[axis] - 1) if kind == "to real" else shape[axis]
        if length < 1:
            raise ValueError(f"a transform needs at least 1 point, got {length} for axis {axis}")
        shape = replaced(shape, axis, length // 2 + 1 if kind == "from real" else length)
        scale = _scale(length, norm, is_inverse)
        transform = Transform(axis, length, kind == "from real", is_inverse, scale)
        target = stream.layout(real_part(dtype) if kind == "to real" else dtype, shape)
        steps.append(_Step(transform, target))
    reads_reals = x.dtype.kind != "c" and first_kind != "to real"
    keeps_halves = x.dtype == FLOAT16 and first_kind == "to real"
    result = stream.layout(FLOAT16, shape) if keeps_halves else steps[-1].target
    return _Recipe(real_part(dtype) if reads_reals else dtype, tuple(steps), result)


def _scale(length: int, norm: str | None, is_inverse: bool) -> float:
    """`norm` names the direction that divides by the length."""
    if norm == "ortho":
        return 1 / math.sqrt(length)
    return 1 / length if is_inverse != (norm == "forward") else 1.0
