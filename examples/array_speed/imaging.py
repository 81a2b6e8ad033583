"""Image operations, beside cupyx.scipy.ndimage and pyclesperanto. The NumPy column is SciPy."""

import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from libraries import Library
from rows import Call, Row

Shape = tuple[int, ...]
Setup = Callable[[Library, Any, Any], Call]
"""From a library, its ndimage and an image, to the call that is timed."""
Work = Callable[[Any, Any], Any]
"""Of pyclesperanto and an image."""

SIDES = {"small": 64, "medium": 2048, "large": 4096}
MODULES = {
    "clwrap": "clwrap.array.ndimage",
    "CuPy": "cupyx.scipy.ndimage",
    "NumPy": "scipy.ndimage",
}
TURN = [[0.875, 0.125], [-0.125, 0.875]]  # exact in float32, to which CuPy rounds it


@functools.lru_cache(maxsize=4)
def image(kind: str, shape: Shape) -> Any:
    """Noise of some dtype, or a mask with a pattern."""
    rng = np.random.default_rng(0)
    if kind in PATTERNS:
        return PATTERNS[kind](shape)
    if np.dtype(kind).kind == "u":
        return rng.integers(0, np.iinfo(kind).max, shape, kind, endpoint=True)
    return rng.random(shape, kind)


def blobs(shape: Shape) -> Any:
    """Noise that is blurred by about 4 pixels, of which the highest third is kept."""
    smooth = image("float32", shape) - 0.5
    for axis in 2 * list(range(len(shape))):
        smooth = sum(np.roll(smooth, shift, axis) for shift in range(-4, 5))
    return smooth > 0.5 * smooth.std()


def spiral(shape: Shape) -> Any:
    """Square rings, each of which is cut and led into the next."""
    rows, columns = np.indices(shape, np.int32, sparse=True)
    to_edge = np.minimum(rows, shape[0] - 1 - rows), np.minimum(columns, shape[1] - 1 - columns)
    mask = np.minimum(*to_edge) % 2 == 0
    rings = np.arange(0, min(shape) // 2 - 2, 2)
    mask[rings + 1, rings], mask[rings + 2, rings + 1] = False, True
    return mask


PATTERNS = {
    "blobs": blobs,
    "spiral": spiral,
    "checkerboard": lambda shape: sum(np.indices(shape, np.int32, sparse=True)) % 2 == 0,
    "speckle": lambda shape: image("float32", shape) < 0.6,
}


def alike(result: Any, reference: Any) -> bool:
    """On average, since the rivals round integers their own way, and pyclesperanto its edges."""
    error = np.mean(abs(result.astype(float) - reference))
    return bool(error <= (result.dtype.kind == "u") + 1e-3 * np.mean(abs(reference)))


def row(label: str, kind: str, shape: Shape, setup: Setup, clesperanto: Work | None = None) -> Row:
    def prepare(library: Library) -> Call | None:
        data = image(kind, shape)
        if library.name != "clEsperanto":
            ndimage = importlib.import_module(MODULES[library.name])
            return setup(library, ndimage, library.upload(data))
        if clesperanto is None:
            return None
        x = library.upload(data.view(np.uint8) if data.dtype == bool else data)
        return functools.partial(clesperanto, library.xp, x)

    return Row(f"{label}, {kind}, {' x '.join(map(str, shape))}", prepare, alike)


def calling(name: str, *arguments: Any, **options: Any) -> Setup:
    """One of ndimage's functions. CuPy needs even its small arrays on the device."""

    def setup(library: Library, ndimage: Any, x: Any) -> Call:
        given = library.upload_all(list(arguments)) if library.name == "CuPy" else arguments
        return functools.partial(getattr(ndimage, name), x, *given, **options)

    return setup


def gaussian(sigma: float, kind: str, shape: Shape) -> Row:
    def clesperanto(cle: Any, x: Any) -> Any:
        return cle.gaussian_blur(x, None, *[sigma] * len(shape))

    setup = calling("gaussian_filter", sigma)
    return row(f"Gaussian, sigma {sigma}", kind, shape, setup, clesperanto)


def median(size: int, kind: str, shape: Shape) -> Row:
    def clesperanto(cle: Any, x: Any) -> Any:
        return cle.median(x, None, size // 2, size // 2, size // 2 if len(shape) > 2 else 0)

    return row(f"median of {size}", kind, shape, calling("median_filter", size), clesperanto)


def label(kind: str, shape: Shape, *, has_corners: bool = False) -> Row:
    structure = np.ones((3,) * len(shape), bool) if has_corners else None

    def setup(library: Library, ndimage: Any, x: Any) -> Call:
        return lambda: ndimage.label(x, structure)[0]

    def clesperanto(cle: Any, x: Any) -> Any:
        return cle.connected_component_labeling(x, None, "box" if has_corners else "sphere")

    return row("label with corners" if has_corners else "label", kind, shape, setup, clesperanto)


def affine(order: int, kind: str, shape: Shape) -> Row:
    matrix = np.eye(len(shape))
    matrix[-2:, -2:] = TURN
    setup = calling("affine_transform", matrix, order=order)
    return row(f"affine, order {order}", kind, shape, setup)


def convolution(size: int, kind: str, shape: Shape) -> Row:
    weights = np.full((size,) * len(shape), 1 / size ** len(shape), np.float32)
    return row(f"convolve with {size}", kind, shape, calling("convolve", weights))


def warp(library: Library, ndimage: Any, x: Any) -> Call:
    places = library.upload(np.indices(x.shape, np.float32) * 0.93)
    return lambda: ndimage.map_coordinates(x, places, order=1)


def mean_of_blobs(library: Library, ndimage: Any, x: Any) -> Call:
    labels, count = ndimage.label(library.upload(image("blobs", x.shape)))
    index = library.upload(np.arange(1, count + 1))
    return lambda: ndimage.mean(x, labels, index)


def histogram(library: Library, ndimage: Any, x: Any) -> Call:
    return lambda: library.xp.histogram(x, 256, (0, 1))[0]


def rows(scale: str, has_doubles: bool) -> Iterator[Row]:
    side = SIDES[scale]
    plane, volume = (side, side), (side // 16, side // 8, side // 8)
    yield gaussian(2, "float32", plane)
    yield gaussian(2, "float32", volume)
    yield median(3, "float32", plane)
    yield median(5, "float32", plane)
    yield label("blobs", plane)
    yield affine(1, "float32", plane)
    yield affine(3, "float32", plane)
    yield row("zoom, order 1", "float32", plane, calling("zoom", 1.3, order=1))
    yield row("map_coordinates, order 1", "float32", plane, warp)
    yield convolution(5, "float32", plane)
    yield row("sobel", "float32", plane, calling("sobel"))
    yield row("uniform_filter of 9", "float32", plane, calling("uniform_filter", 9))
    yield row("white_tophat of 15", "uint16", plane, calling("white_tophat", 15))
    for name in ("binary_opening", "binary_fill_holes", "distance_transform_edt"):
        yield row(name, "blobs", plane, calling(name))
    yield row("mean of each blob", "float32", plane, mean_of_blobs)
    yield row("histogram, 256 bins", "float32", plane, histogram)


def cliff_rows(scale: str) -> Iterator[Row]:
    """Windows of every size, small integers, odd and thin shapes, and masks that are hard."""
    side = SIDES[scale]
    plane, odd, quarter = (side, side), (side - 3, side // 2 + 5), (side // 4 + 1, side // 4 - 1)
    volume, small_volume = (side // 32 + 1, side // 8 - 1, side // 8 + 3), (side // 32,) * 3
    for kind in ("float32", "uint8", "uint16"):
        for sigma in (0.5, 2, 5, 15, 50):
            yield gaussian(sigma, kind, odd)
        for sigma in (0.5, 5, 50):
            yield gaussian(sigma, kind, small_volume if sigma > 5 else volume)
        for size in (3, 5, 7, 11, 19, 31):
            yield median(size, kind, odd if size < 7 else quarter)
        for size in (3, 5):
            yield median(size, kind, small_volume)
        for size in (3, 15):
            yield convolution(size, kind, odd if size < 7 else quarter)
        # CuPy's integers wrap where a cubic overshoots.
        yield affine(3 if kind == "float32" else 1, kind, small_volume)
    for shape in [(side * side // 4,), (side * side // 32, 8), (side // 2, side // 2, 3), (64, 64)]:
        yield gaussian(2, "float32", shape)
    for size in (3, 101, 501):
        for name in ("uniform_filter", "maximum_filter"):
            yield row(f"{name} of {size}", "float32", odd, calling(name, size))
    for kind in PATTERNS:
        yield label(kind, plane)
        yield label(kind, plane, has_corners=True)
    yield label("blobs", volume)
