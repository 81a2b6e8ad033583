"""Work in a buffer's own memory through NumPy, with no array of your own to copy."""

import argparse
from pathlib import Path

import numpy as np

import clwrap as cl

HEIGHT, WIDTH = 256, 512


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")

    with cl.Context(parser.parse_args().device) as context:
        queue = cl.CommandQueue(context)
        program = cl.Program.from_file(context, Path(__file__).with_suffix(".cl"))
        accumulate_rows = program.kernels["accumulate_rows"]
        matrix = cl.Buffer(context, (HEIGHT, WIDTH), np.int32)

        with matrix.map(queue, "w") as array:
            array[:] = 2 * np.arange(WIDTH) + 1
        accumulate_rows(queue, HEIGHT, matrix, WIDTH)

        # The sums of the odd numbers are the squares.
        with matrix.map(queue, "r") as array:
            assert (array == np.arange(1, WIDTH + 1) ** 2).all()

        # A slice maps too, as a strided array.
        with matrix[100:102, 9:12].map(queue, "rw") as window:
            print(f"a mapped window: {window.tolist()}")
            window *= -1
        row = matrix[100, 8:13].read(queue).tolist()
        assert row == [81, -100, -121, -144, 169]
        print(f"after negating it: {row}")

        # While the host has the memory, a kernel cannot.
        with matrix.map(queue, "r"):
            try:
                accumulate_rows(queue, HEIGHT, matrix, WIDTH)
            except ValueError as error:
                print(f"refused: {error}")


if __name__ == "__main__":
    main()
