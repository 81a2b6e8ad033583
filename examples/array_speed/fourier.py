"""Fourier transforms. CuPy and PyTorch call cuFFT. The NumPy column is scipy.fft, if installed."""

import functools
import importlib
import importlib.util
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from libraries import Library
from rows import Call, Row

Shape = tuple[int, ...]

POINTS = {"small": 2**12, "medium": 2**21, "large": 2**25}  # in a row of many transforms
LONG_AXES = {"small": 2**13, "medium": 2**22, "large": 2**24}
SHRINKING = {"small": 8, "medium": 2, "large": 1}  # of each side of an image or a volume


@functools.cache
def noise(count: int) -> Any:
    return np.random.default_rng(0).standard_normal(2 * count, np.float32).view(np.complex64)


def same_spectrum(result: Any, reference: Any) -> bool:
    allowed = 30 * np.finfo(result.dtype).eps * np.linalg.norm(reference)
    return bool(np.linalg.norm(result - reference) <= allowed)


def module_of(library: Library) -> Any:
    """SciPy's is the faster of the two, and uses one thread too."""
    if library.name == "NumPy" and importlib.util.find_spec("scipy"):
        return importlib.import_module("scipy.fft")
    return library.xp.fft


def row(name: str, dtype: str, count: int, lengths: Shape) -> Row:
    """So many transforms, each along as many axes as there are lengths."""
    last = lengths[-1] // 2 + 1 if name == "irfft" else lengths[-1]
    shape = (count, *lengths[:-1], last)

    def prepare(library: Library) -> Call:
        size = math.prod(shape)
        data = noise(1 << (size - 1).bit_length())[:size].reshape(shape)
        if name == "irfft":
            # cuFFT's result is undefined unless both ends have a real signal's symmetry.
            data = data.copy()
            data[..., [0, -1]] = 0
        x = library.upload((data.real if name == "rfft" else data).astype(dtype, copy=False))
        if len(lengths) == 1:
            return functools.partial(getattr(module_of(library), name), x)
        axes = tuple(range(1, len(shape)))
        return functools.partial(getattr(module_of(library), f"{name}n"), x, lengths, axes)

    sides = " x ".join(f"{length:,}" for length in lengths)
    many = f"{count:,} of " if count > 1 else ""
    return Row(f"{name}, {dtype}, {many}{sides}", prepare, same_spectrum)


def rows(scale: str, has_doubles: bool) -> Iterator[Row]:
    def many(length: int) -> tuple[int, Shape]:
        return max(POINTS[scale] // length, 1), (length,)

    def grid(*sides: int, count: int = 1) -> tuple[int, Shape]:
        return count, tuple(side // SHRINKING[scale] for side in sides)

    long_axis = 1, (LONG_AXES[scale],)
    for size in [
        *map(many, (64, 256, 1000, 1024, 2310, 4096, 65536)),
        long_axis,
        grid(4096, 4096),
        grid(1024, 1024, count=16),
        grid(1080, 1920),
        grid(256, 256, 256),
        grid(360, 360, 360),
    ]:
        yield row("fft", "complex64", *size)
    kinds = [("rfft", "float32"), ("irfft", "complex64")]
    for name, dtype in [*kinds, ("fft", "complex128")] if has_doubles else kinds:
        for size in (many(1000), many(1024), many(65536), long_axis, grid(4096, 4096)):
            yield row(name, dtype, *size)
    for prime in (127, 1009, 10007, 65537):
        yield row("fft", "complex64", *many(prime))
    yield row("fft", "complex64", 1, (1024,))


def length_rows(scale: str) -> Iterator[Row]:
    """Lengths that take each way through the planner, and random ones of every size."""
    awkward = [3, 13, 31, 37, 61, 127, 243, 625, 899, 1184, 3003, 4093, 6561, 8192, 16384, 19683]
    awkward += [37888, 10**5, 10**6, 2**20, 2**22]
    drawn = 2 ** np.random.default_rng(0).uniform(4, 22, 20)
    for length in sorted({*awkward, *map(round, drawn)}):
        if length <= POINTS[scale]:
            yield row("fft", "complex64", max(POINTS[scale] // 2 // length, 1), (length,))
