"""Ray-trace a still life through a BVH and through a voxel grid, and check that the two agree."""

import argparse
import sys
import time

import numpy as np
import PIL.Image
from renderer import Renderer
from scene import still_life

import clwrap as cl

# A compiler may round the two traversals differently, which can move a ray across an edge.
TOLERATED_SHARE = 0.001


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python examples/raytracer", description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    parser.add_argument("--output", default="raytracer.png", help="(default: %(default)s)")
    parser.add_argument(
        "--size",
        type=int,
        nargs=2,
        metavar=("WIDTH", "HEIGHT"),
        help="in pixels (default: 1920 1080, or 640 360 on a CPU)",
    )
    parser.add_argument("--samples", type=int, help="per pixel (default: 128, or 8 on a CPU)")
    parser.add_argument(
        "--detail", type=int, default=48, help="segments round a sphere (default: %(default)s)"
    )
    parser.add_argument(
        "--only", choices=["bvh", "grid"], help="render one way only, and skip the comparison"
    )
    arguments = parser.parse_args()
    if arguments.size and min(arguments.size) < 1:
        parser.error("--size must be at least 1 1")
    if arguments.samples is not None and arguments.samples < 1:
        parser.error("--samples must be at least 1")
    if arguments.detail < 4:
        parser.error("--detail must be at least 4")
    return arguments


def compare(first: np.ndarray, second: np.ndarray) -> None:
    differs = (abs(first.astype(int) - second) > 1).any(axis=-1)
    print(f"the pictures differ in {differs.sum():,} of {differs.size:,} pixels")
    if differs.mean() > TOLERATED_SHARE:
        sys.exit("the BVH and the grid disagree")


def main() -> None:
    arguments = parse_arguments()
    device = cl.select_device(arguments.device)
    on_cpu = cl.DeviceType.CPU in device.type
    width, height = arguments.size or ((640, 360) if on_cpu else (1920, 1080))
    samples = arguments.samples or (8 if on_cpu else 128)

    scene = still_life(arguments.detail)
    print(f"{len(scene.triangles):,} triangles, {width} x {height} pixels, {samples} samples each")
    pictures = []
    with cl.Context(device) as context:
        renderer = Renderer(context, scene)
        for way in [arguments.only] if arguments.only else ["bvh", "grid"]:
            start = time.perf_counter()
            pictures.append(renderer.render(width, height, samples, use_grid=way == "grid"))
            print(f"{way}: {time.perf_counter() - start:.2f} s on {device.name}")

    PIL.Image.fromarray(pictures[0]).save(arguments.output)
    print(f"wrote {arguments.output}")
    if not arguments.only:
        compare(*pictures)


if __name__ == "__main__":
    try:
        main()
    except (cl.NoDeviceError, cl.UnsupportedError) as error:
        sys.exit(str(error))
