from numpy_cases import cases

CASES = [
    *cases("""
        np.where(mask(n, 3), x(n, 3), x(3)), np.where(mask(n), x(n), 0), np.where([True, False], 1, 2)
        np.where(x(n, 3)), np.nonzero(x(n, 3)), np.flatnonzero(x(n, 3)), np.flatnonzero(x())
        !np.where(mask(3), 1)
        np.argwhere(x(n, 3)), np.argwhere(x(n)), np.argwhere(x())
        np.select([mask(n), mask(2, n)], [x(n), 1]), np.select([mask(n)], [[1]], default=x())
        !np.select([mask(3)], [1, 2])
        np.take(x(4, 3), [[0, -1]]), np.take(x(4, n), below(4, 3), 0), np.take(x(4), 2)
        np.take(x(4), [-7, 9], mode="wrap"), np.take(x(4), [-7, 9], None, np.zeros(2, T), "clip")
        !np.take(x(4), [4])
        np.take_along_axis(x(n, 4), below(4, n, 2), 1), np.take_along_axis(x(2, 3), below(6, n), None)
        np.compress([0, 1, 1], x(n, 4), 1), np.compress([1], x(2, 3), out=np.zeros(1, T))
        a = x(n, 4); np.put_along_axis(a, below(4, n, 1), x(n, 1), 1); a
        a = x(3, 4).copy(); np.put_along_axis(a, below(12, n), 1, axis=None); a
        !np.put_along_axis(x(3, 4), below(3, 2), 1, 0)
        a = x(3, 4); np.put(a, [0, 5, -1], x(2)); np.put(a, [13], 1, mode="clip"); a
        !np.put(x(3), [3], 1)
        a = x(n, 3); np.copyto(a, x(3)); np.copyto(a, T(1), where=mask(3)); a
        a = x(n, 3); np.copyto(a, mask(3), "safe", mask(n, 1)); np.copyto(a, a[::-1]); a
        !np.copyto(below(3, 2), 0.5)
        a, b = x(n, 3), x(3, 3, 3); np.fill_diagonal(a, x(2)); np.fill_diagonal(b, 1); a, b
        a = x(8, 3); np.fill_diagonal(a, [1, 0], wrap=True); a
        !np.fill_diagonal(x(2, 2, 3), 1)
    """),
    *cases(
        """
        np.unravel_index(below(24, n), (2, 3, 4)), np.unravel_index(below(6, 2, n), (2, 3), "F")
        np.unravel_index(7, (3, 4)), np.unravel_index(np.argmax(x(3, 4)), (3, 4))
        !np.unravel_index(below(3, 2) + 12, (3, 4))
        np.ravel_multi_index((below(3, n), below(4, 2, 1)), (3, 4)), np.ravel_multi_index((1, 2), (3, 4))
        np.ravel_multi_index(below(9, 2, n) - 3, (3, 4), ("wrap", "clip"), order="F")
        !np.ravel_multi_index(below(3, 2, 4) - 3, (3, 4))
    """,
        "i",
    ),
]
