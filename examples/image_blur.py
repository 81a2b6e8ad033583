"""Blur a picture with images and a sampler, and check the result against NumPy."""

import argparse
import math
from pathlib import Path

import numpy as np
import PIL.Image

import clwrap as cl

MAX_SIGMA = 100


def gaussian(sigma: float) -> np.ndarray:
    radius = math.ceil(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def blur(context: cl.Context, picture: PIL.Image.Image, weights: np.ndarray) -> np.ndarray:
    queue = cl.CommandQueue(context)
    kernel = cl.Program.from_file(context, Path(__file__).with_suffix(".cl")).kernels["blur"]
    sampler = cl.Sampler(context, addressing_mode="clamp_to_edge")
    taps, radius = cl.Buffer.from_array(context, weights), len(weights) // 2

    # Kernels see the picture's bytes as floats from 0 to 1. Between the passes they stay floats.
    image = cl.Image.from_array(context, picture)
    between = cl.Image(context, image.shape[:2], ("rgba", "float"))
    kernel(queue, image.extent, image, between, sampler, taps, radius, (1, 0))
    kernel(queue, image.extent, between, image, sampler, taps, radius, (0, 1))
    return image.read(queue)


def blur_with_numpy(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    for _ in range(2):
        padded = np.pad(pixels, [(len(weights) // 2,) * 2, (0, 0), (0, 0)], mode="edge")
        rows = len(pixels)
        pixels = sum(weight * padded[i : i + rows] for i, weight in enumerate(weights))
        pixels = pixels.swapaxes(0, 1)
    return pixels


def pinwheel(width: int = 320, height: int = 240) -> PIL.Image.Image:
    """Coloured spokes, which get finer towards the centre."""
    y, x = np.mgrid[:height, :width]
    angle = np.arctan2(y - height / 2 + 0.5, x - width / 2 + 0.5)[..., None]
    colors = 150 + 105 * np.cos(angle + np.array([0, 2, 4]))
    return PIL.Image.fromarray(np.where(np.sin(18 * angle) > 0, colors, 20).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", help="a picture file (default: a test pattern)")
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    parser.add_argument("--sigma", type=float, default=4, help="in pixels (default: %(default)s)")
    parser.add_argument("--output", default="blurred.png", help="(default: %(default)s)")
    arguments = parser.parse_args()
    if not 0 < arguments.sigma <= MAX_SIGMA:
        parser.error(f"--sigma must be above 0 and at most {MAX_SIGMA}")

    picture = PIL.Image.open(arguments.picture).convert("RGB") if arguments.picture else pinwheel()
    weights = gaussian(arguments.sigma)
    with cl.Context(arguments.device) as context:
        blurred = blur(context, picture, weights)

    np.testing.assert_allclose(blurred, blur_with_numpy(np.asarray(picture), weights), atol=1)
    PIL.Image.fromarray(blurred).save(arguments.output)
    print(f"wrote {arguments.output}, which matches NumPy")


if __name__ == "__main__":
    main()
