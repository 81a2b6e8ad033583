"""A function that uses an OpenCL device when there is one, and NumPy when there is none.

`kernel.run` takes host arrays and arguments by name, so the caller never sees a buffer. Both
paths are checked against the shell theorem.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

import clwrap as cl


@functools.cache
def accelerator(query: str | None) -> tuple[cl.CommandQueue, cl.Kernel] | None:
    """A queue and the built kernel, or None without a device. It is worked out once."""
    if not cl.devices():
        return None
    context = cl.Context(query)
    program = cl.Program.from_file(context, Path(__file__).with_suffix(".cl"))
    return cl.CommandQueue(context), program.kernels["potential"]


def potential(probes: np.ndarray, charges: np.ndarray, query: str | None = None) -> np.ndarray:
    """The potential at each probe, from a unit charge that is spread over `charges`."""
    probes, charges = probes.astype(np.float32), charges.astype(np.float32)
    strength = 1 / len(charges)
    result = np.zeros(len(probes), np.float32)

    if found := accelerator(query):
        queue, kernel = found
        kernel.run(
            queue,
            len(probes),
            probes=probes,
            charges=charges,
            charge_count=len(charges),
            strength=strength,
            result=result,  # not const in the kernel, so it is copied back
        )
    else:
        for charge in charges:
            result += strength / np.linalg.norm(probes - charge, axis=1)
    return result


def points_on_sphere(count: int) -> np.ndarray:
    """Evenly spread points on the unit sphere, along a golden-angle spiral."""
    z = 1 - (2 * np.arange(count) + 1) / count
    angle = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    ring = np.sqrt(1 - z * z)
    return np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    query = parser.parse_args().device

    radii = np.array([0.25, 0.5, 2, 4])
    probes = radii[:, None, None] * points_on_sphere(250)
    values = potential(probes.reshape(-1, 3), points_on_sphere(1000), query).reshape(len(radii), -1)

    found = accelerator(query)
    print(f"computed on {found[0].device.name}" if found else "no device: computed with NumPy")
    for radius, on_ring in zip(radii, values, strict=True):
        # A charged shell's potential is constant inside, and that of a point charge outside.
        np.testing.assert_allclose(on_ring, 1 / max(radius, 1), rtol=1e-3)
        print(f"potential at radius {radius:g}: {on_ring.mean():.3f}")


if __name__ == "__main__":
    main()
