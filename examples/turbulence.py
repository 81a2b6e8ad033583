"""Decaying turbulence in two dimensions, by a pseudo-spectral method, checked against NumPy."""

import argparse
import time
from types import ModuleType
from typing import Any

import numpy as np

import clwrap as cl
import clwrap.array as xp

Array = Any  # NumPy's or clwrap's

CHECKED_STEPS = 20  # the flow is chaotic, so rounding errors grow without bound


class Flow:
    """The vorticity equation on a periodic square. The same code runs in either library."""

    def __init__(self, library: ModuleType, vorticity: Array) -> None:
        side, self.fft = len(vorticity), library.fft
        self.shape = (side, side)
        ky = self.fft.fftfreq(side, 1 / side).astype(vorticity.dtype)[:, None]
        kx = self.fft.rfftfreq(side, 1 / side).astype(vorticity.dtype)
        squared = kx**2 + ky**2
        stream = 1 / library.maximum(squared, 1)  # from the vorticity to the stream function
        # These give the velocity, and the vorticity's gradient.
        factors = library.broadcast_arrays(ky * stream, -kx * stream, kx, ky)
        self.derivatives = 1j * library.stack(factors)
        self.time_step = 1 / side
        # Products alias beyond two thirds of the wave numbers. Hyperviscosity acts just below.
        self.is_kept = squared < (side / 3) ** 2
        self.damping = library.exp(-0.1 * (squared / (side / 3) ** 2) ** 4)
        self.spectrum = self.fft.rfft2(vorticity) * self.is_kept

    def change(self, spectrum: Array) -> Array:
        """By advection, in one step. Derivatives are taken of waves, and products on the grid."""
        u, v, along_x, along_y = self.fft.irfft2(self.derivatives * spectrum, self.shape)
        return -self.time_step * self.fft.rfft2(u * along_x + v * along_y) * self.is_kept

    def step(self) -> None:
        """Shu and Osher's Runge-Kutta method, of the third order."""
        start = self.spectrum
        first = start + self.change(start)
        second = 0.75 * start + 0.25 * (first + self.change(first))
        self.spectrum = (start + 2 * (second + self.change(second))) / 3 * self.damping

    def vorticity(self) -> Array:
        return self.fft.irfft2(self.spectrum, self.shape)


def random_eddies(side: int) -> Array:
    """A vorticity with about twelve waves to a side, and speeds of about 1."""
    k = np.hypot(np.fft.fftfreq(side, 1 / side)[:, None], np.fft.rfftfreq(side, 1 / side))
    noise = np.fft.rfft2(np.random.default_rng(0).standard_normal((side, side)))
    field = np.fft.irfft2(noise * k**2 * np.exp(-((k / 12) ** 2)), (side, side))
    return 6 * field / field.std()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument("--side", type=int, default=256, help="points along an edge")
    parser.add_argument("--time", type=float, default=4, help="how long the flow runs")
    parser.add_argument("--output", default="turbulence.png", help="the picture of the vorticity")
    arguments = parser.parse_args()
    if arguments.side < 32 or not 0 < arguments.time < np.inf:
        parser.error("the side must be at least 32, and the time positive")

    eddies = random_eddies(arguments.side)
    with xp.default_device(cl.select_device(arguments.device)) as queue:
        flow, reference = Flow(xp, xp.asarray(eddies, dtype=xp.float32)), Flow(np, eddies)
    step = xp.fuse(flow.step)
    for _ in range(CHECKED_STEPS):
        step()
        reference.step()
    expected = reference.vorticity()
    error = np.linalg.norm(flow.vorticity().read() - expected) / np.linalg.norm(expected)
    print(f"after {CHECKED_STEPS} steps, it differs from NumPy's in float64 by {error:.1e}")
    assert error < 1e-5

    steps, start = max(round(arguments.time / flow.time_step), 1), time.perf_counter()
    for _ in range(steps):
        step()
    queue.finish()
    print(f"{steps} more steps in {time.perf_counter() - start:.2f} s")
    field = flow.vorticity().read()
    assert field.std() < expected.std()  # nothing drives the flow

    from matplotlib.figure import Figure

    figure, most = Figure(figsize=(6, 5), layout="constrained"), 0.6 * abs(field).max()
    image = figure.subplots().imshow(field, cmap="RdBu_r", vmin=-most, vmax=most, origin="lower")
    figure.colorbar(image, label="vorticity")
    figure.savefig(arguments.output)
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
