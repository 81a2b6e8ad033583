"""Find and measure the cells in a 3-D micrograph, with the same code in clwrap and in SciPy."""

import argparse
import time
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
from matplotlib.figure import Figure

import clwrap as cl
import clwrap.array as xp

Array = Any  # NumPy's or clwrap's

BLUR = (2.5, 1.5, 1.5)  # a microscope blurs most along its axis, the first
SPACING = 24  # between the places where a cell may be, in voxels
BACKGROUND = 20.0  # photons


class Analysis(NamedTuple):
    sharpened: Array
    mask: Array
    labels: Array
    volumes: Array
    brightness: Array
    centres: Any


def micrograph(shape: tuple[int, ...]) -> tuple[Array, int]:
    """Glowing balls, blurred, as counts of photons. Also how many there are."""
    rng = np.random.default_rng(0)
    grid = tuple(length // SPACING for length in shape)
    is_there = rng.random(grid) < 0.7

    def for_each_voxel(values: Any) -> Array:
        return xp.ndimage.zoom(
            xp.asarray(values, dtype=xp.float32), SPACING, order=0, mode="nearest", grid_mode=True
        )

    squares = 0
    for place in xp.ogrid[tuple(slice(length) for length in shape)]:
        centre = for_each_voxel(SPACING / 2 + rng.uniform(-2, 2, grid))
        squares = squares + ((place % SPACING).astype(xp.float32) - centre) ** 2
    is_inside = squares < for_each_voxel(rng.uniform(4, 8, grid) * is_there) ** 2
    light = is_inside * for_each_voxel(rng.uniform(60, 100, grid))
    expected = xp.ndimage.gaussian_filter(light, BLUR) + BACKGROUND
    return xp.random.default_rng(0).poisson(expected).astype(xp.uint16), int(is_there.sum())


def deconvolve(ndimage: ModuleType, photons: Array, rounds: int) -> Array:
    """Richardson and Lucy's method. A Gaussian is its own mirror image."""
    observed = photons.astype("float32")
    estimate = ndimage.gaussian_filter(observed, BLUR)
    for _ in range(rounds):
        blurred = ndimage.gaussian_filter(estimate, BLUR)
        estimate *= ndimage.gaussian_filter(observed / blurred, BLUR)
    return estimate


def otsu_threshold(library: ModuleType, image: Array) -> Array:
    """The level that best splits the histogram in two."""
    counts, edges = library.histogram(image, 256, (0, 256))
    below = library.cumsum(counts / image.size)
    moments = library.cumsum(counts / image.size * edges[:-1])
    spread = (moments[-1] * below - moments) ** 2 / library.maximum(below * (1 - below), 1e-6)
    return edges[library.argmax(spread) + 1]


def analyse(library: ModuleType, ndimage: ModuleType, photons: Array, rounds: int) -> Analysis:
    sharpened = ndimage.median_filter(deconvolve(ndimage, photons, rounds), 3)
    mask = ndimage.binary_opening(sharpened > otsu_threshold(library, sharpened))
    labels, count = ndimage.label(ndimage.binary_fill_holes(mask))
    cells = library.arange(1, count + 1)
    volumes = ndimage.sum_labels(library.ones_like(sharpened), labels, cells)
    brightness = ndimage.mean(sharpened, labels, cells)
    centres = np.array(ndimage.center_of_mass(sharpened, labels, cells))
    return Analysis(sharpened, mask, labels, volumes, brightness, centres)


def timed(
    library: ModuleType, ndimage: ModuleType, photons: Array, rounds: int
) -> tuple[Analysis, float]:
    """From the picture on the host to the measurements there."""
    start = time.perf_counter()
    result = analyse(library, ndimage, library.asarray(photons), rounds)
    result = result._replace(
        volumes=xp.asnumpy(result.volumes), brightness=xp.asnumpy(result.brightness)
    )
    return result, time.perf_counter() - start


def check(ours: Analysis, theirs: Analysis) -> None:
    """Rounding may put a voxel on the other side of the threshold."""
    np.testing.assert_allclose(ours.sharpened.read(), theirs.sharpened, rtol=1e-4)
    np.testing.assert_allclose(ours.volumes, theirs.volumes, atol=8)
    np.testing.assert_allclose(ours.brightness, theirs.brightness, rtol=1e-2)
    np.testing.assert_allclose(ours.centres, theirs.centres, atol=0.1)
    differing = np.count_nonzero(ours.labels.read() != theirs.labels)
    print(f"The measurements agree with SciPy's, and the labels differ in {differing} voxels.")


def draw(photons: Array, result: Analysis, path: str) -> None:
    depth = SPACING // 2
    labels = np.ma.masked_equal(result.labels[depth].read(), 0)
    steps = {
        "micrograph": (photons[depth], "gray"),
        "deconvolved": (result.sharpened[depth].read(), "gray"),
        "thresholded": (result.mask[depth].read(), "gray"),
        "labelled": (labels % 20, "tab20"),
    }
    figure = Figure(figsize=(16, 3.4), layout="constrained")
    *panels, chart = figure.subplots(1, 5)
    for panel, (title, (picture, colours)) in zip(panels, steps.items(), strict=True):
        panel.imshow(picture, cmap=colours, interpolation="nearest")
        panel.set(title=title, xticks=[], yticks=[])
    chart.scatter(result.volumes, result.brightness, s=8)
    chart.set(title="measured", xlabel="volume in voxels", ylabel="mean brightness")
    figure.savefig(path)
    print(f"wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument(
        "--cells",
        type=int,
        default=10,
        choices=range(2, 41),
        metavar="N",
        help="how many fit side by side, from 2 to 40",
    )
    parser.add_argument("--rounds", type=int, default=10, help="of deconvolution")
    parser.add_argument("--output", default="cells.png")
    arguments = parser.parse_args()
    try:
        device = cl.select_device(arguments.device)
    except cl.NoDeviceError as error:
        raise SystemExit(str(error)) from None

    shape = tuple(
        SPACING * n for n in (max(arguments.cells // 3, 1), arguments.cells, arguments.cells)
    )
    with xp.default_device(device):
        picture, count = micrograph(shape)
        photons = picture.read()
        timed(xp, xp.ndimage, photons, 1)  # builds the kernels
        ours, seconds = timed(xp, xp.ndimage, photons, arguments.rounds)
    theirs, scipy_seconds = timed(np, scipy.ndimage, photons, arguments.rounds)
    print(f"Found {len(ours.volumes)} of {count} cells in {' x '.join(map(str, shape))} voxels.")
    print(f"{device.name}: {1e3 * seconds:,.1f} ms. SciPy: {1e3 * scipy_seconds:,.0f} ms.")
    check(ours, theirs)
    draw(photons, ours, arguments.output)


if __name__ == "__main__":
    main()
