"""Statistics and their helpers: sums by index, medians, padding, skipped NaNs and einsum."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from libraries import Library
from operations import floats
from rows import Agreement, Call, Row, close, equal

Array = Any
Spelling = Callable[..., Array]

SIDES = {"small": 64, "medium": 2048, "large": 4096}  # an input has the square of this
FEW_BINS = 256
MARGIN = 5


def row(
    label: str,
    inputs: Callable[[], list[Array]],
    usual: Spelling,
    in_torch: Spelling | None = None,
    agree: Agreement = equal,
) -> Row:
    on_host = functools.cache(inputs)

    def prepare(library: Library) -> Call:
        function = in_torch if in_torch and library.name == "PyTorch" else usual
        return functools.partial(function, library.xp, *library.upload_all(on_host()))

    return Row(label, prepare, agree)


@functools.lru_cache(maxsize=4)
def indices(count: int, bins: int) -> Array:
    return np.random.default_rng(0).integers(bins, size=count)


@functools.lru_cache(maxsize=2)
def weights(count: int, dtype: str) -> Array:
    """Small whole numbers of both signs, whose long sums are exact even in the rivals' float32."""
    return np.random.default_rng(1).integers(-3, 4, count, np.int8).astype(dtype)


def add_at(xp: Any, x: Array, i: Array, values: Array) -> Array:
    xp.add.at(x, i, values)
    return x


def by_index(count: int, bins: int, widest: str) -> Iterator[Row]:
    """bincount's weights are the widest floats, as only for those all give the same dtype."""
    spread = f"{bins:,} bins" if bins > 1 else "all in one bin"
    length = max(bins, FEW_BINS)
    yield row(
        f"bincount, {spread}",
        lambda: [indices(count, bins)],
        lambda xp, i: xp.bincount(i, minlength=length),
    )
    yield row(
        f"bincount with weights, {spread}",
        lambda: [indices(count, bins), weights(count, widest)],
        lambda xp, i, w: xp.bincount(i, weights=w, minlength=length),
    )
    yield row(
        f"add.at, {spread}",
        lambda: [np.zeros(length, np.float32), indices(count, bins), weights(count, "float32")],
        add_at,
        lambda xp, x, i, values: x.index_add_(0, i, values),
    )


def equal_bins(label: str, values: Callable[[], Array], bins: int) -> Row:
    return row(
        f"histogram, {label}",
        lambda: [values()],
        lambda xp, x: xp.histogram(x, bins, (0, 1))[0],
        lambda xp, x: xp.histc(x, bins, 0, 1),
    )


def histograms(count: int, many: int) -> Iterator[Row]:
    for bins in (FEW_BINS, many):
        yield equal_bins(f"{bins:,} bins", lambda: floats(count), bins)
    yield equal_bins("all in one bin", lambda: np.full(count, 0.3, np.float32), FEW_BINS)
    yield row(
        f"histogram, {FEW_BINS + 1} given edges",
        lambda: [floats(count), np.linspace(0, 1, FEW_BINS + 1, dtype=np.float32) ** 2],
        lambda xp, x, edges: xp.histogram(x, edges)[0],
        # On a GPU, PyTorch has no histogram with edges.
        lambda xp, x, edges: xp.bincount(
            xp.bucketize(x, edges[1:-1], out_int32=True, right=True), minlength=FEW_BINS
        ),
    )


def matrix(height: int, width: int, seed: int = 0) -> Array:
    return floats(height * width, seed).reshape(height, width)


def medians(side: int) -> Iterator[Row]:
    """The lengths are odd, since of two middle elements PyTorch gives the lesser."""
    count = side * side - 1
    yield row("median", lambda: [floats(side * side)[:count]], lambda xp, x: xp.median(x))
    yield row(
        "median of each row",
        lambda: [matrix(side, side - 1)],
        lambda xp, x: xp.median(x, axis=1),
        lambda xp, x: xp.median(x, dim=1).values,
    )
    yield row("median, all equal", lambda: [np.ones(count, np.float32)], lambda xp, x: xp.median(x))


def padding(side: int, mode: str) -> Row:
    return row(
        f"pad, {mode}",
        lambda: [matrix(side, side)],
        lambda xp, x: xp.pad(x, MARGIN, mode=mode),
        lambda xp, x: xp.nn.functional.pad(x[None], (MARGIN,) * 4, mode=mode)[0],
    )


@functools.lru_cache(maxsize=1)
def with_gaps(side: int) -> Array:
    return np.where(matrix(side, side, seed=1) < 0.1, np.float32("nan"), matrix(side, side))


# PyTorch lacks the last two.
SKIPPING_IN_TORCH: dict[str, Spelling] = {
    "nansum": lambda x, axes: x.nansum(axes),
    "nanmean": lambda x, axes: x.nanmean(axes),
    "nanmax": lambda x, axes: x.nan_to_num(-math.inf, math.inf, -math.inf).amax(axes),
    "nanstd": lambda x, axes: (x - x.nanmean(axes, keepdim=True)).square_().nanmean(axes).sqrt(),
}


def skipping_nans(side: int, name: str, axis: int | None) -> Row:
    return row(
        name if axis is None else f"{name} of each {('column', 'row')[axis]}",
        lambda: [with_gaps(side)],
        lambda xp, x: getattr(xp, name)(x, axis=axis),
        lambda xp, x: SKIPPING_IN_TORCH[name](x, (0, 1) if axis is None else (axis,)),
        close,
    )


def einsum(subscripts: str, *shapes: tuple[int, ...]) -> Row:
    # NumPy and CuPy choose an order, and NumPy a matrix product, only if they are asked to.
    options = {"optimize": True} if len(shapes) > 1 else {}
    return row(
        f"einsum {subscripts}",
        lambda: [floats(math.prod(x), seed).reshape(x) for seed, x in enumerate(shapes)],
        lambda xp, *operands: xp.einsum(subscripts, *operands, **options),
        lambda xp, *operands: xp.einsum(subscripts, *operands),
        close,
    )


def rows(scale: str, has_doubles: bool) -> Iterator[Row]:
    side = SIDES[scale]
    count, many = side * side, 16 * side
    for bins in (FEW_BINS, many, count, 1):
        yield from by_index(count, bins, "float64" if has_doubles else "float32")
    yield from histograms(count, many)
    yield from medians(side)
    for mode in ("constant", "reflect"):
        yield padding(side, mode)
    for name, axis in [("nansum", 1), ("nanmean", 0), ("nanmax", 0), ("nanstd", 1)]:
        yield skipping_nans(side, name, None)
        yield skipping_nans(side, name, axis)
    stack, square = (64, side // 8, side // 8), (side // 2, side // 2)
    yield einsum("bij,bjk->bik", stack, stack)
    yield einsum("kil,jlk->ij", (32, side // 2, side // 64), (side // 2, side // 64, 32))
    yield einsum("ij,jk,kl->il", square, square, square)
    yield einsum("bii->b", stack)
