"""Factorisations and solvers: stacks of small matrices, tall matrices and large ones."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from operations import floats
from rows import Row, close, close_on_average
from summaries import Spelling, row

Array = Any


class Sizes(NamedTuple):
    thinning: int
    """What the counts of small matrices and the tall matrix's rows are divided by."""
    side: int
    """Of a large matrix."""


SIZES = {"small": Sizes(100, 96), "medium": Sizes(10, 1024), "large": Sizes(1, 4096)}
TALL_COLUMNS = 64


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@functools.lru_cache(maxsize=1)
def definite(*shape: int) -> Array:
    """Its eigenvalues are far enough apart for all libraries to agree on the vectors."""
    a, n = noise(*shape), shape[-1]
    return (a + a.mT) / np.float32(4 * n**0.5) + np.diag(np.arange(3, n + 3, dtype=np.float32))


@functools.lru_cache(maxsize=1)
def tall(rows: int) -> Array:
    return noise(rows, TALL_COLUMNS) * np.arange(1, TALL_COLUMNS + 1, dtype=np.float32)


def same_magnitudes(result: Array, reference: Array) -> bool:
    """Each library chooses its own signs for eigenvectors and singular vectors."""
    return close_on_average(abs(result), abs(reference))


def spelling(name: str) -> Spelling:
    options = {"full_matrices": False} if name == "svd" else {}
    return lambda xp, *operands: getattr(xp.linalg, name)(*operands, **options)


def square(name: str, n: int, count: int = 1) -> Row:
    batch = (count,) if count > 1 else ()

    def inputs() -> list[Array]:
        a = definite(*batch, n, n)
        return [a, noise(*batch, n, 1)] if name == "solve" else [a]

    label = f"{name}, {f'{count:,} of ' if batch else ''}{n} x {n}"
    agree = same_magnitudes if name in ("eigh", "svd") else close_on_average
    return row(label, inputs, spelling(name), agree=agree)


def tall_rows(count: int) -> Iterator[Row]:
    shape = f"{count:,} x {TALL_COLUMNS}"
    for name in ("qr", "svd"):
        yield row(f"{name}, {shape}", lambda: [tall(count)], spelling(name), agree=same_magnitudes)
    yield row(
        f"lstsq, {shape}",
        lambda: [tall(count), tall(count).sum(1, keepdims=True)],
        lambda xp, a, b: xp.linalg.lstsq(a, b, rcond=1e-5)[0],
        lambda xp, a, b: xp.linalg.lstsq(a, b)[0],
        close_on_average,
    )


def rows(scale: str, has_doubles: bool) -> Iterator[Row]:
    thinning, side = SIZES[scale]
    stacks = [
        (3, 16_384, "eigh svd"),
        (3, 1_000_000, "det inv"),
        (8, 100_000, "solve inv cholesky"),
        (8, 1000, "qr"),
        (32, 4096, "solve inv cholesky eigh svd"),
    ]
    for n, count, names in stacks:
        for name in names.split():
            yield square(name, n, count // thinning)
    for name in ("solve", "eigh", "svd"):
        yield square(name, 8)
    yield from tall_rows(500_000 // thinning)
    for name in ("solve", "qr", "cholesky"):
        yield square(name, side)
    yield square("eigh", side // 8)
    yield row(
        f"norm, {side} x {side}", lambda: [floats(side * side)], spelling("norm"), agree=close
    )._replace(long_sum=True)
