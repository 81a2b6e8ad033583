"""Fourier transforms for a simulator to watch. The arguments are cpu or gpu, and a real dtype."""

import sys

import numpy as np
from array_helpers import use_kernels_for
from fourier_helpers import check_transform, error_bound, noise, relative_error

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.pool import MemoryPool

style, real = sys.argv[1:]
complex_ = np.result_type(real, np.complex64)
# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
use_kernels_for(style, xp.empty(0).device)

with cl.trace() as trace:
    for shape in [(3, 1), (37, 13), (5, 360), (1, 1024), (3, 101), (1, 8640), (1, 4099), (1, 4551)]:
        check_transform("fft", noise(shape, complex_))
    for n in (2, 45, 74, 120, 17280, 2 * 3**9):
        rows = 3 if n < 1000 else 1
        check_transform("rfft", noise((rows, n), real))
        check_transform("irfft", noise((rows, n // 2 + 1), complex_), n=n)
    check_transform("rfft", noise((4200, 3), real), axis=0)
    check_transform("ifft", noise((20, 9), complex_), n=37, axis=0)
    check_transform("hfft", noise((5, 9), complex_), n=74, axis=0)
    check_transform("ihfft", noise((7, 3), real), n=12, axis=0)

    data = noise((3, 14), real)
    x = xp.asarray(data)
    for key in (np.s_[:, :10], np.s_[:, 1:13], np.s_[:, :11], np.s_[:, ::2]):  # pairs or not
        check_transform("rfft", data[key], x[key], n=12)

    data = noise((5, 24, 3), complex_)
    x = xp.asarray(data)
    check_transform("fftn", data[::-1, 1::2].T, x[::-1, 1::2].T)
    xp.fft.fftn(x, out=x)
    assert relative_error(x, np.fft.fftn(data.astype(complex))) < error_bound(real)

kernels = {command.name.rpartition("_")[0] for command in trace.commands}
assert kernels >= {"fft_untangle", "fft_tiles" if style == "gpu" else "fft_lanes"}, kernels
