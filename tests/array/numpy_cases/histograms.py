from numpy_cases import cases

CASES = cases(
    """
    np.bincount(abs(x(n)))
    np.bincount(abs(x(40)), minlength=12)
    !np.bincount(abs(x(2, 3)))
    !np.bincount(abs(x(4)), minlength=-1)
    """,
    kinds="biu",
)
CASES += cases(
    """
    np.bincount(below(4, n), x(n), 6)
    np.bincount([0, 3, 3], weights=x(3))
    !np.bincount(below(4, 3), x(4))
    !np.bincount(below(4, 3) - 5)
    !np.bincount(below(4, 3) / 2)
    np.histogram(x(n, 7))
    np.histogram(x(), 3)
    np.histogram(gaps(50), 7, (-3, 5.5))
    np.histogram(real(50), bins=4, range=(2, 2))
    np.histogram(gaps(n, 9), [-4, -1, -1, 0.1, 3, 9])
    np.histogram(x(50), np.asarray([-4, 0, 1, 7]))
    np.histogram(x(5), [1])
    np.histogram_bin_edges(real(n), 3, weights=x(n))
    np.histogram_bin_edges(x(4), bins=5, range=(0, 1))
    !np.histogram(x(5), 0)
    !np.histogram(x(5), 2.5)
    !np.histogram(x(5), [1, 0])
    !np.histogram(x(5), np.asarray([0, 2, 1]))
    !np.histogram(x(5), [[0, 1]])
    !np.histogram(x(5), 3, (1, 0))
    !np.histogram(x(5), 3, (0, np.inf))
    !np.histogram(np.asarray([1, np.nan]))
    !np.histogram(x(5), weights=x(4))
    np.digitize(gaps(n, 3), [-2, 0, 0, 2.5])
    np.digitize(gaps(30), np.asarray([5, 1, -3]), right=True)
    np.digitize(x(30), [5, 1, -3])
    np.digitize(x(), [-3, 1, 5], True)
    np.digitize(x(3), [])
    np.digitize(2, [1, 3])
    !np.digitize(x(3), [1, 3, 2])
    !np.digitize(x(3), 1)
    !np.digitize(x(3) * 1j, [1, 3])
    """,
    kinds="biuf",
)
CASES += cases(
    """
    np.histogram(x(50), 4, density=True)
    np.histogram(x(50), [-9, 0, 2, 9], None, True, abs(x(50)))
    np.histogram2d(x(n), x(n))
    np.histogram2d(x(50), below(5, 50), (3, 4), [(-5, 5), (0, 3)], weights=x(50))
    np.histogram2d(x(50), x(50), bins=[-9, 0, 2, 9], density=True)
    np.histogram2d(x(50), x(50), [2, [0, 1, 5]])
    np.histogramdd(x(n, 3), 2)
    np.histogramdd([x(50), x(50)], [[0, 4, 9], 3], [None, (0, 6)], True, abs(x(50)))
    np.histogramdd(x(20), bins=4)
    !np.histogram2d(x(4), x(5))
    !np.histogramdd(x(4, 3), [2, 2])
    !np.histogramdd(x(4, 2), range=[(0, 1)])
    """,
    kinds="iuf",
    ulps=4,
)
CASES += cases("""
    np.histogram(below(9, n, 6), 4, (0, 8), weights=x(n, 6))
    a = x(6); np.add.at(a, below(12, n, 4) - 6, x(n, 4)); a
    a = x(4, 5); np.add.at(a, below(4, 9), x(5)); a
    a = x(4, 5); np.add.at(a, (slice(1, None), [0, 0, -1]), T(1)); a
    a = x(4, 3, 5); np.add.at(a, (below(4, 9), slice(None), below(5, 9)), x(9, 1)); a
    a = x(4, n); np.add.at(a, mask(4), True); a
    a = x(9); np.add.at(a, below(9, 9), a[::-1]); a
    a = x(6); np.maximum.at(a, below(6, 20), gaps(20)); a
    a = x(3, 2); np.minimum.at(a, below(3, 9), x(9, 2)); a
    !np.add.at(x(3), [3], x(1))
    !np.add.at(x(3), [0, 1], x(3))
""")
CASES += cases(
    """
    a = x(6); np.subtract.at(a, below(6, n), x(n)); a
    a = x(6); np.add.at(a, below(6, 20), below(9, 20)); a
    a = x(6); np.multiply.at(a, below(6, 9), 2); a
    a = np.zeros(70_000, dtype=T); np.add.at(a[::-1], below(4, 3, 5) * 9999, x(3, 5)); a
    a = below(5, 5); np.add.at(a, a, 1); a
    """,
    kinds="iufc",
)
