"""Single operations of other kinds than the main table's: indexing, joining, tiny and odd sizes."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from jobs import elements
from libraries import Library
from rows import Agreement, Call, Row, close, equal

Array = Any

# For each scale: the elements to index, those of each part to join and those to count, and the
# sides of the matrices.
SIZES = {
    "small": (3000, 2000, 2**12, [63]),
    "medium": (3_000_000, 20_000, 2**22, [511, 1023]),
    "large": (30_000_000, 100_000, 2**24, [1023, 2047, 3001]),
}


def floats(count: int, seed: int = 0) -> Array:
    return elements(count, "float32", seed)


@functools.lru_cache(maxsize=1)
def indices(count: int) -> Array:
    return np.random.default_rng(0).integers(count, size=count)


def to_gather(count: int) -> list[Array]:
    return [floats(count), indices(count)]


def to_scatter(count: int) -> list[Array]:
    # Repeats of an index bring the same value, since on a GPU the rivals keep any one of them.
    return [floats(count), indices(count), indices(count).astype(np.float32)]


def to_join(length: int) -> list[list[Array]]:
    return [list(floats(200 * length).reshape(200, length))]


def to_count(count: int) -> list[Array]:
    return [np.random.default_rng(0).integers(count // 256, size=count, dtype=np.int32)]


def vector(count: int) -> list[Array]:
    return [floats(count)]


def vectors(count: int) -> list[Array]:
    return [floats(count), floats(count, seed=1)]


def matrices(side: int) -> list[Array]:
    return [each.reshape(side, side) for each in vectors(side * side)]


def scatter(xp: Any, x: Array, i: Array, values: Array) -> Array:
    x[i] = values
    return x


def add_in_place(xp: Any, x: Array, y: Array) -> Array:
    y += x
    return y


def row(
    label: str,
    inputs: Callable[[int], list[Any]],
    size: int,
    ours: Callable[..., Any],
    theirs: Callable[..., Any] | None = None,
    agree: Agreement = equal,
) -> Row:
    """`theirs` is the spelling for NumPy, CuPy and PyTorch, where they have a faster one."""
    on_host = functools.cache(lambda: inputs(size))

    def prepare(library: Library) -> Call:
        function = theirs if theirs and library.name != "clwrap" else ours
        return functools.partial(function, library.xp, *library.upload_all(on_host()))

    return Row(label.format(size), prepare, agree)


def rows(scale: str) -> Iterator[Row]:
    indexed, joined, counted, sides = SIZES[scale]
    for count in (1000, indexed):
        yield row(
            "gather of {:,}",
            to_gather,
            count,
            ours=lambda xp, x, i: x[i],
            theirs=lambda xp, x, i: x.take(i),
        )
    yield row("scatter of {:,}", to_scatter, indexed, scatter)
    for length in (1000, joined):
        yield row("concat of 200 x {:,}", to_join, length, lambda xp, parts: xp.concat(parts))
    yield row(
        "float(sum(x)) of {:,}",
        vector,
        1024,
        ours=lambda xp, x: float(xp.sum(x)),
        theirs=lambda xp, x: float(x.sum()),
        agree=close,
    )
    yield row("zeros_like of {:,}", vector, 1024, lambda xp, x: xp.zeros_like(x))
    yield row("2 * x of {:,}", vector, 1024, lambda xp, x: 2 * x)
    yield row("y += x of {:,}", vectors, 1024, add_in_place)
    yield row(
        "unique_counts of {:,} int32",
        to_count,
        counted,
        ours=lambda xp, x: xp.unique_counts(x),
        theirs=lambda xp, x: xp.unique(x, return_counts=True),
    )
    for side in sides:
        yield row("matmul, {0} x {0}", matrices, side, lambda xp, x, y: x @ y, agree=close)
