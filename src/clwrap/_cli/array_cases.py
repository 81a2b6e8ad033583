"""What `clwrap check` asks of the arrays, at sizes that reach each of a GPU's kernels.

A case is an expression. It runs once with `np` as `clwrap.array`, and once as NumPy, in double
precision. What follows ` == ` is for NumPy alone. array_tests.py defines the other names.
"""

from typing import NamedTuple


class Family(NamedTuple):
    tolerance: float
    """Of the error in a float32 result, relative to its largest element."""
    lines: str

    @property
    def cases(self) -> list[str]:
        return [line.strip() for line in self.lines.strip().splitlines()]


FAMILIES = {
    "map": Family(
        1e-5,
        """
        2 * floats(1_000_003)[1:]
        floats(1001, 515).T + floats(515, 1)
        integers(2001, 333, dtype="int8")[::-2, 1:] // 7
        np.exp(floats(100_000, dtype="complex64"))
        np.tanh(floats(100_000, dtype="float64"))
        floats(100_000).astype("float16")
        np.concatenate([floats(n) for n in range(1000, 1040)])
        """,
    ),
    "reduce": Family(
        2e-5,
        """
        np.sum(floats(3_000_001))
        np.sum(floats(2001, 515), axis=0)
        np.max(integers(30_001, 33), axis=1)
        np.argmax(floats(3_000_001))
        np.var(floats(515, 2001), axis=1)
        np.sum(floats(1_000_003, dtype="float64"))
        """,
    ),
    "scan": Family(
        2e-5,
        """
        np.cumsum(integers(3_000_001))
        np.cumsum(floats(515, 2001), axis=1)
        np.cumsum(floats(20_001, 33), axis=0)
        np.flatnonzero(integers(1_000_003) > 50)
        """,
    ),
    "sort": Family(
        0,
        """
        np.sort(floats(3001, 100))
        np.sort(floats(2_000_003))
        np.argsort(integers(5, 50_001), kind="stable")
        np.median(floats(1_000_003))
        np.median(floats(301, 3001), axis=1)
        """,
    ),
    "scatter": Family(
        0,
        """
        floats(1_000_003)[integers(500_000, high=1_000_003)]
        assign(floats(100_003), integers(500_000, high=100_003), floats(500_000))
        assign(floats(1_000_003), integers(20_000, high=1_000_003), floats(20_000))
        """,
    ),
    "tallies": Family(
        1e-4,
        """
        np.bincount(integers(2_000_003))
        np.bincount(integers(1_000_003, high=200_000))
        np.histogram(floats(2_000_003), 256, (-4, 4))[0]
        at(np.add, floats(100), integers(1_000_003), floats(1_000_003))
        at(np.maximum, floats(50_000), integers(1_000_003, high=50_000), floats(1_000_003))
        """,
    ),
    "gemm": Family(
        2e-5,
        """
        floats(2049, 515) @ floats(515, 2051)
        floats(50_001, 24).T @ floats(50_001, 16)
        floats(3001, 8, 8) @ floats(3001, 8, 8)
        floats(1001, 515) @ floats(515)
        floats(300, 301, dtype="complex64") @ floats(301, 302, dtype="complex64")
        floats(300, 301, dtype="float64") @ floats(301, 302, dtype="float64")
        """,
    ),
    "fft": Family(
        1e-5,
        """
        np.fft.fft(floats(300, 1024, dtype="complex64"))
        np.fft.ifft(floats(100, 2310, dtype="complex64"))
        np.fft.fft(floats(2**20, dtype="complex64"))
        np.fft.rfft(floats(100, 2 * 1009))
        np.fft.rfft2(floats(360, 512))
        np.fft.rfft(floats(4, 65_536))
        np.fft.fft(floats(100, 1000, dtype="complex128"))
        """,
    ),
    "linalg": Family(
        2e-4,
        """
        np.linalg.inv(definite(5000, 3, 3))
        np.linalg.cholesky(definite(200, 32, 32))
        abs(np.linalg.qr(floats(200, 20, 8), mode="r"))
        np.linalg.eigvalsh(definite(200, 16, 16))
        np.linalg.svd(floats(200, 12, 8), compute_uv=False)
        np.linalg.solve(definite(600, 600)[::-1], floats(600, 3))
        np.linalg.cholesky(definite(600, 600))
        abs(np.linalg.qr(floats(3000, 100), mode="r"))
        """,
    ),
    # NumPy's generators give other numbers, with the same distributions.
    "random": Family(
        2e-2,
        """
        deciles(rng.random(1_000_000, "float32"))
        deciles(rng.standard_normal(1_000_000, "float32"))
        deciles(rng.standard_gamma(2.5, 1_000_000, "float32"))
        deciles(rng.integers(1000, size=1_000_000))
        """,
    ),
    "ndimage": Family(
        2e-5,
        """
        ndimage.gaussian_filter(image, 1) == np.einsum("ijkl,k,l", windows(9, 9), bell, bell)
        ndimage.correlate(image, floats(5, 7)) == np.tensordot(windows(5, 7), floats(5, 7))
        ndimage.uniform_filter(image, (201, 1)) == windows(201, 1).mean((2, 3))
        ndimage.maximum_filter(image, (5, 41)) == windows(5, 41).max((2, 3))
        ndimage.median_filter(image, 3) == np.median(windows(3, 3), (2, 3))
        ndimage.median_filter(image, 13) == np.median(windows(13, 13), (2, 3))
        ndimage.shift(image, (0.5, 0), order=1, mode="reflect") == windows(2, 1).mean((2, 3))
        ndimage.shift(image, (3, -7), order=3, mode="grid-wrap") == np.roll(image, (3, -7), (0, 1))
        ndimage.label(image > 0.2)[0] == label(image > 0.2)
        ndimage.binary_propagation(image > 3, mask=image > 0.2) == grow(image > 3, image > 0.2)
        ndimage.distance_transform_edt(image < 3.4).astype("float32") == distances(image >= 3.4)
        """,
    ),
}
