"""Tune a tiled convolution, check it against NumPy, and print its gain over the first choice."""

import argparse
import math
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import clwrap as cl

RADIUS = 3
MAX_SIZE = 16384
# The first of each make the usual guess: groups of 16 x 16, and one pixel for each work item.
CHOICES = {"WIDTH": [16, 32, 64], "HEIGHT": [16, 4], "RUN": [1, 4, 8]}


@cl.autotune(Path(__file__).with_suffix(".cl"), CHOICES, defines={"RADIUS": RADIUS})
def convolve(
    queue: cl.CommandQueue,
    kernels: Mapping[str, cl.Kernel],
    choice: Mapping[str, int],
    picture: cl.Buffer,
    weights: cl.Buffer,
    result: cl.Buffer,
) -> None:
    rows, columns = picture.shape
    group = (choice["WIDTH"], choice["HEIGHT"])
    size = cl.round_up((columns, math.ceil(rows / choice["RUN"])), group)
    kernels["convolve"](queue, size, picture, weights, result, rows, columns, local_size=group)


def convolve_with_numpy(picture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows, columns = picture.shape
    padded = np.pad(picture, RADIUS, mode="edge")
    flipped = np.ndenumerate(weights[::-1, ::-1])
    return sum(weight * padded[i : i + rows, j : j + columns] for (i, j), weight in flipped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    parser.add_argument("--size", type=int, default=2048, help="in pixels (default: %(default)s)")
    arguments = parser.parse_args()
    if not 0 < arguments.size <= MAX_SIZE:
        parser.error(f"--size must be from 1 to {MAX_SIZE}")

    random = np.random.default_rng(0)
    picture = random.random((arguments.size,) * 2, np.float32)
    weights = random.random((2 * RADIUS + 1,) * 2, np.float32)
    with cl.Context(arguments.device) as context:
        queue = cl.CommandQueue(context)
        inputs = [cl.Buffer.from_array(context, each) for each in (picture, weights)]
        result = cl.Buffer.zeros(context, picture.shape, np.float32)
        start = time.perf_counter()
        convolve(queue, *inputs, result)
        print(f"{queue.device.name}: the first call took {time.perf_counter() - start:.2f} s")
        convolved = result.read(queue)

    print(convolve.trials)
    np.testing.assert_allclose(convolved, convolve_with_numpy(picture, weights), rtol=1e-5)
    first = next(trial for trial in convolve.trials if trial.time)
    gain = first.time / convolve.trials.best.time
    print(f"matches NumPy, at {gain:.2f} times the speed of the first choice")


if __name__ == "__main__":
    main()
