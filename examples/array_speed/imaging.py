"""Image operations, beside cupyx.scipy.ndimage and pyclesperanto. The NumPy column is SciPy."""

import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from libraries import Library
from rows import Call, Row

Shape = tuple[int, ...]
Work = Callable[[Any, Any], Any]
"""Of a library's module and an image."""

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


def row(label: str, kind: str, shape: Shape, work: Work, clesperanto: Work | None = None) -> Row:
    def prepare(library: Library) -> Call | None:
        if library.name == "clEsperanto":
            if clesperanto is None:
                return None
            data = image(kind, shape)
            x = library.upload(data.view(np.uint8) if data.dtype == bool else data)
            return functools.partial(clesperanto, library.xp, x)
        module = importlib.import_module(MODULES[library.name])
        return functools.partial(work, module, library.upload(image(kind, shape)))

    return Row(f"{label}, {kind}, {' x '.join(map(str, shape))}", prepare, alike)


def gaussian(sigma: float, kind: str, shape: Shape, clesperanto: Work | None = None) -> Row:
    def work(ndimage: Any, x: Any) -> Any:
        return ndimage.gaussian_filter(x, sigma)

    return row(f"Gaussian, sigma {sigma}", kind, shape, work, clesperanto)


def median(size: int, kind: str, shape: Shape, clesperanto: Work | None = None) -> Row:
    return row(
        f"median of {size}", kind, shape, lambda nd, x: nd.median_filter(x, size), clesperanto
    )


def label(kind: str, shape: Shape, connectivity: int = 1, clesperanto: Work | None = None) -> Row:
    structure = abs(np.indices((3,) * len(shape)) - 1).sum(axis=0) <= connectivity
    name = "label" if connectivity == 1 else "label with corners"
    return row(name, kind, shape, lambda nd, x: nd.label(x, structure)[0], clesperanto)


def with_small(label: str, kind: str, shape: Shape, name: str, small: Any, **options: Any) -> Row:
    """A function whose second argument is a small array, which CuPy needs on its device."""

    def prepare(library: Library) -> Call | None:
        return plain(library.upload(small) if library.name == "CuPy" else small).prepare(library)

    def plain(given: Any) -> Row:
        return row(label, kind, shape, lambda nd, x: getattr(nd, name)(x, given, **options))

    return plain(small)._replace(prepare=prepare)


def affine(order: int, kind: str, shape: Shape) -> Row:
    matrix = np.eye(len(shape))
    matrix[-2:, -2:] = TURN
    return with_small(
        f"affine, order {order}", kind, shape, "affine_transform", matrix, order=order
    )


def warp(shape: Shape) -> Row:
    def prepare(library: Library) -> Call | None:
        if library.name == "clEsperanto":
            return None
        ndimage = importlib.import_module(MODULES[library.name])
        x, places = library.upload_all([image("float32", shape), np.indices(shape, "f4") * 0.93])
        return lambda: ndimage.map_coordinates(x, places, order=1)

    return Row(f"map_coordinates, order 1, {' x '.join(map(str, shape))}", prepare, alike)


def convolution(size: int, kind: str, shape: Shape) -> Row:
    weights = np.full((size,) * len(shape), 1 / size ** len(shape), np.float32)
    return with_small(f"convolve with {size}", kind, shape, "convolve", weights)


def measured(name: str, shape: Shape) -> Row:
    """A measurement of noise in each of the blobs."""

    def prepare(library: Library) -> Call | None:
        if library.name == "clEsperanto":
            return None
        ndimage = importlib.import_module(MODULES[library.name])
        labels, count = ndimage.label(library.upload(image("blobs", shape)))
        x, index = library.upload_all([image("float32", shape), np.arange(1, count + 1)])
        measure = getattr(ndimage, name)
        return lambda: library.xp.asarray(measure(x, labels, index))

    return Row(f"{name} of each blob, {' x '.join(map(str, shape))}", prepare, alike)


def rows(scale: str, has_doubles: bool) -> Iterator[Row]:
    side = SIDES[scale]
    plane, volume = (side, side), (side // 16, side // 8, side // 8)
    yield gaussian(2, "float32", plane, lambda cle, x: cle.gaussian_blur(x, None, 2, 2))
    yield gaussian(2, "float32", volume, lambda cle, x: cle.gaussian_blur(x, None, 2, 2, 2))
    yield median(3, "float32", plane, lambda cle, x: cle.median(x, None, 1, 1, 0))
    yield median(5, "float32", plane, lambda cle, x: cle.median(x, None, 2, 2, 0))
    yield label(
        "blobs", plane, 1, lambda cle, x: cle.connected_component_labeling(x, None, "sphere")
    )
    yield affine(1, "float32", plane)
    yield affine(3, "float32", plane)
    yield row("zoom, order 1", "float32", plane, lambda nd, x: nd.zoom(x, 1.3, order=1))
    yield warp(plane)
    yield convolution(5, "float32", plane)
    yield row("sobel", "float32", plane, lambda nd, x: nd.sobel(x))
    yield row("uniform_filter of 9", "float32", plane, lambda nd, x: nd.uniform_filter(x, 9))
    yield row("white_tophat of 15", "uint16", plane, lambda nd, x: nd.white_tophat(x, 15))
    yield row("binary_opening", "blobs", plane, lambda nd, x: nd.binary_opening(x))
    yield row("binary_fill_holes", "blobs", plane, lambda nd, x: nd.binary_fill_holes(x))
    yield row("distance transform", "blobs", plane, lambda nd, x: nd.distance_transform_edt(x))
    yield measured("mean", plane)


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
            yield with_size(name, size, odd)
    for kind in PATTERNS:
        yield label(kind, plane)
        yield label(kind, plane, 2)
    yield label("blobs", volume)


def with_size(name: str, size: int, shape: Shape) -> Row:
    return row(f"{name} of {size}", "float32", shape, lambda nd, x: getattr(nd, name)(x, size))
