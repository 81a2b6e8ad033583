"""Converting Python values to a dtype without loss of meaning, and comparing struct layouts."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clwrap._memory.bools import with_plain_bools
from clwrap._memory.host_data import PYTHON_VALUES, as_array, check_complete
from clwrap._memory.host_data import Array as Array

DType = np.dtype[Any]

_KINDS_ACCEPTED = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


def by_value(value: Any, dtype: DType) -> Array:
    """An array of `dtype`. Nothing wraps around, overflows or loses its fraction on the way."""
    if dtype.names is not None:
        return _records(value, dtype)
    given = np.asarray(value) if isinstance(value, bytes) else as_array(value)
    if (vector := vector_of(given.dtype)) is not None:
        given = value = given.view(vector)
    if given.dtype == dtype or not given.size:
        return with_plain_bools(given.astype(dtype, copy=False))
    if dtype.kind in "iub":
        return _integers(value, given, dtype)
    if given.dtype.kind == "O" and dtype.kind == "f" and all(map(is_real, given.flat)):
        given = given.astype(np.float64)
    if given.dtype.kind not in _KINDS_ACCEPTED.get(dtype.kind, dtype.kind):
        raise TypeError(f"{_brief(value)} cannot be stored as {dtype}")
    with np.errstate(over="ignore"):
        converted = given.astype(dtype)
    if dtype.kind in "fc" and (np.isinf(converted) & np.isfinite(given)).any():
        raise OverflowError(f"{_brief(value)} is too large for {dtype}")
    return converted


def vector_of(record: DType) -> DType | None:
    """The vector that a record stands for if, like PyOpenCL's, it has a field for each lane."""
    if record.fields is None:
        return None
    fields = [record.fields[name][:2] for name in record.names or ()]
    if len(fields) < 2 or (lane := fields[0][0]).kind not in "iuf":
        return None
    dense = [(lane, offset) for offset in range(0, record.itemsize, lane.itemsize)]
    return np.dtype((lane, len(fields))) if fields == dense else None


def complex_of(struct: DType) -> DType | None:
    """The complex type whose layout a struct or a union has, if it is two floats or doubles."""
    half = struct.itemsize // 2
    is_pair = half in (4, 8) and set(_scalars(struct, 0)) == {(0, "f", half), (half, "f", half)}
    return np.dtype(f"c{struct.itemsize}") if is_pair else None


def cast(array: Array, dtype: DType, *, source: Any, wraps: bool) -> Array:
    """What was read from `source`, in a dtype. Fractions are cut off, but no value is made up.

    An integer that does not fit is refused, unless it has a NumPy type and `wraps` is set.
    """
    if array.dtype == dtype:
        return array
    if array.dtype.kind == "c" and dtype.kind not in "bc":
        raise TypeError(
            f"{dtype} would lose the imaginary parts of {array.dtype}: take the real parts first"
        )
    check_complete(source, array, dtype)
    is_python = isinstance(source, PYTHON_VALUES) and not isinstance(source, np.generic)
    if dtype.kind in "iu" and array.size:
        if is_python and array.dtype.kind == "f":  # floats would round the integers among them
            array = np.asarray(source, object)
        if array.dtype.kind in "fO" or (array.dtype.kind in "iu" and (is_python or not wraps)):
            for extreme in (array.min(), array.max()):
                is_infinite = extreme in (math.inf, -math.inf)
                _check_range(float(extreme) if is_infinite else int(extreme), dtype)
    with np.errstate(over="ignore"):
        return array.astype(dtype)


def is_real(value: object) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, complex | np.complexfloating)


def _integers(value: Any, given: Array, dtype: DType) -> Array:
    if given.dtype.kind not in "biu":
        # NumPy turns a list with very large integers into floats or objects.
        given = np.asarray(value, dtype=object)
        try:
            for each in given.flat:
                operator.index(each)
        except TypeError:
            raise TypeError(f"{dtype} takes integers, got {_brief(value)}") from None
    for extreme in (int(given.min()), int(given.max())):
        _check_range(extreme, dtype)
    return given.astype(dtype)


def _check_range(number: float, dtype: DType) -> None:
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= number <= high:
        raise OverflowError(f"{number} is outside {dtype}'s range, {low} to {high}")


def _records(value: Any, dtype: DType) -> Array:
    names = dtype.names or ()
    if isinstance(value, np.ndarray | np.void) and value.dtype.names is not None:
        if not same_layout(value.dtype, dtype):
            raise TypeError(layout_mismatch(value.dtype, dtype))
        native = np.asarray(value, value.dtype.newbyteorder("="), order="C")
        return with_plain_bools(native).view(dtype)
    is_number = isinstance(value, complex | np.ndarray | np.generic)
    if is_number and np.iscomplexobj(value) and (pair := complex_of(dtype)) is not None:
        return by_value(value, pair).view(dtype)
    if isinstance(value, list):
        stacked = [_records(each, dtype) for each in value]
        result = np.zeros((len(stacked), *(stacked[0].shape if stacked else ())), dtype)
        result[...] = stacked or 0
        return result
    if isinstance(value, tuple) and hasattr(value, "_fields"):  # named, so in any order
        value = dict(zip(value._fields, value, strict=True))
    elif isinstance(value, tuple) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
    if not isinstance(value, Mapping):
        raise TypeError(f"a struct is a record or a dict of {names}, got {_brief(value)}")
    _check_names(tuple(value), dtype)
    record = np.zeros((), dtype)
    for name in value:
        try:
            field = by_value(value[name], dtype[name].base)
            if field.shape != dtype[name].shape:
                raise ValueError(f"expected shape {dtype[name].shape}, got {field.shape}")
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"field {name!r}: {error}") from None
        record[name] = field
    return record


def _check_names(given: tuple[str, ...], dtype: DType) -> None:
    """Every field needs a value, but of those that share their bytes, as in a union, only one."""
    fields: Mapping[str, Any] = dtype.fields or {}
    names = dtype.names or ()
    spans = {name: (fields[name][1], fields[name][1] + dtype[name].itemsize) for name in names}

    def overlap(a: str, b: str) -> bool:
        return a == b or max(spans[a][0], spans[b][0]) < min(spans[a][1], spans[b][1])

    left_out = [name for name in names if name not in given]
    are_known = set(given) <= set(names)
    if not are_known or not all(any(overlap(a, b) for b in given) for a in left_out):
        raise TypeError(f"the struct's fields are {names}, got {given}")
    for a, b in itertools.pairwise(sorted(given, key=spans.__getitem__)):
        if overlap(a, b):
            raise TypeError(f"{a!r} and {b!r} share their bytes: give only one, in a dict")


def same_layout(a: DType, b: DType) -> bool:
    """Whether two structs have the same scalars at the same offsets. Field names may differ."""
    if a.itemsize != b.itemsize or list(_scalars(a, 0)) != list(_scalars(b, 0)):
        return False
    # The same name in another place means swapped fields, which the types alone would not show.
    ours: Mapping[str, Any] = a.fields or {}
    theirs: Mapping[str, Any] = b.fields or {}
    return all(
        ours[name][1] == theirs[name][1]
        and (
            not (a[name].base.names and b[name].base.names)
            or same_layout(a[name].base, b[name].base)
        )
        for name in ours.keys() & theirs.keys()
    )


def _scalars(dtype: DType, offset: int) -> Iterator[tuple[int, str, int]]:
    if dtype.fields is not None:
        for field, start, *_ in sorted(dtype.fields.values(), key=lambda field: field[1]):
            yield from _scalars(field, offset + start)
    elif dtype.subdtype is not None:
        for start in range(0, dtype.itemsize, dtype.base.itemsize):
            yield from _scalars(dtype.base, offset + start)
    elif dtype.kind == "c":
        yield from _scalars(np.dtype((f"f{dtype.itemsize // 2}", 2)), offset)
    elif dtype.kind != "V":  # raw bytes are padding
        yield offset, "u" if dtype.kind == "b" else dtype.kind, dtype.itemsize


def layout_mismatch(given: DType, wanted: DType) -> str:
    advice = "Use cl.struct or program.dtype for the host's dtype"
    if given.names == wanted.names:
        advice += ", and array.astype(dtype) after np.concatenate or np.stack, which drop padding"
    return (
        f"the struct layouts differ. {advice}.\n"
        f"  expected: {describe(wanted)}\n"
        f"  got:      {describe(given)}"
    )


def describe(dtype: DType) -> str:
    """A dtype in one line, with the offsets of its fields."""
    if dtype.subdtype is not None:
        return describe(dtype.base) + "".join(f"[{length}]" for length in dtype.shape)
    if dtype.names is None or dtype.fields is None:
        return str(dtype)
    fields = [f"{name}: {describe(dtype[name])} at {dtype.fields[name][1]}" for name in dtype.names]
    return f"{{{', '.join(fields)}}} of {dtype.itemsize} bytes"


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"a {type(value).__name__}"
