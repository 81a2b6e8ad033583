from numpy_cases import cases

CALCULUS = cases(
    """
    np.gradient(real(n))
    np.gradient(real(2, 4), 0.5)
    np.gradient(real(n, 3, 4), 2, host.float32(0.25), axis=(2, 1), edge_order=2)
    np.gradient(real(n, 4), [0, 1, 3, 7], axis=-1)
    np.gradient(real(3, 4), np.asarray(2), F([9, 4, 3, 1]), edge_order=2)
    np.gradient(gaps(9), np.arange(9))
    np.gradient(x())
    !np.gradient(x(2), edge_order=2)
    !np.gradient(x(5), edge_order=3)
    !np.gradient(x(3), [0, 1])
    !np.gradient(x(3, 3), [0, 1, 2])
    !np.gradient(x(3), 1, 2)
""",
    kinds="iufc",
    ulps=16,
)
CALCULUS += cases(
    """
    np.trapezoid(real(n))
    np.trapezoid(real(n, 3), dx=0.25, axis=0)
    np.trapezoid(real(n, 3), real(n), axis=0)
    np.trapezoid(real(2, n), real(2, n))
    np.trapezoid(real(2, 4), None, x(3))
    !np.trapezoid(x(4), x(3))
    !np.trapezoid(x())
""",
    ulps=32,
    since="2.0.0",
)

INTERPOLATION = cases(
    """
    np.interp(real(n, 4), [-5, -1, 0, 6], real(4))
    np.interp(gaps(20), np.arange(-4, 5), real(9), -1.5, x())
    np.interp(x(), host.float32([2]), x(1), left=3, right=4)
    np.interp(gaps(9), [2], x(1))
    np.interp(0.5, np.arange(3), x(3))
    np.interp(0.5, [0, 1], [2, 4])
    np.interp(x(20), [-3, 0, 0, 3], [1, 2, 5, 7])
    np.interp(real(n), [6, -2, 1], real(3), 0, 0, period=-7)
    np.interp(gaps(20), [-5, 0, 6], [1j, 2, 3 - 1j], right=2j)
    i = np.inf; np.interp(np.arange(-2, 15) / 2, np.arange(7), [0, i, i, 1, -i, i, np.nan])
    i = np.inf; np.interp(x(9), [-i, 0, i], [1, 1, 2]), np.interp(x(9), [-i, i], [1, 1])
    !np.interp(x(2), [], [])
    !np.interp(x(2), [1, 2], [1])
    !np.interp(x(2), [[1, 2]], [[1, 2]])
    !np.interp(x(2), [1, 2], [1, 2], period=0)
    !np.interp(x(2), [1, 2], [1, 2], left=1j)
    !np.interp(x(2) * 1j, [1, 2], [1, 2])
""",
    kinds="biuf",
    ulps=16,
)
INTERPOLATION += cases(
    """
    np.polyval(real(4), real(n, 2))
    np.polyval(x(n), x(3))
    np.polyval([1, 0, 2], x())
    np.polyval(host.float32([0.5, 2]), x(n))
    np.polyval(x(3), 2)
    np.polyval([1, 2], 3)
    np.polyval(x(3, n, 1), x(2))
    np.polyval(below(3, 2500), np.asarray([-1, 0, 1]))
    !np.polyval(x(), x(2))
""",
    ulps=8,
)

CONVOLUTION = cases(
    """
    np.convolve(x(n), x(3))
    [np.convolve(x(7), x(k), mode) for k in (1, 4, 7, 10) for mode in ("full", "same", "valid")]
    [np.correlate(x(6), x(k), mode) for k in (1, 4, 5, 9) for mode in ("full", "same", "valid")]
    np.correlate(x(n), [1, 2j]), np.correlate([1, 2j], x(3), mode=2)
    np.convolve(x(), x(3))
    !np.convolve(x(2, 2), x(2))
    !np.correlate(x(3), x(2), "wrap")
""",
    ulps=0.1,
)
CONVOLUTION += cases("np.convolve(x(6) ** 2 + 1, [np.inf, 1, 2])", kinds="f")
CONVOLUTION += cases('np.convolve(below(2, 9000), below(2, 5000), mode="same")', is_slow=True)

CASES = CALCULUS + INTERPOLATION + CONVOLUTION
