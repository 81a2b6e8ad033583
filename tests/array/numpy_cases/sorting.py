from numpy_cases import cases

CASES = [
    *cases("""
        np.sort(gaps(n, 3), 0), np.sort(x(n, 3), None, "heapsort")
        np.sort([3, 1]), np.sort(x(), None)
        np.argsort(x(n, 3), 0, "stable"), np.argsort(x(n, 3), None, "mergesort"), np.argsort(x())
        !np.sort(x())
        !np.sort(x(3), kind="bubble")
        !np.argsort(x(3), order="name")
        np.searchsorted(np.sort(x(n)), x(2, 3), "right"), np.searchsorted([1, 2, 3], 2)
        a = x(9); np.searchsorted(a, v=[1, 2], side="left", sorter=np.argsort(a))
        np.lexsort((x(9 * n), mask(9 * n), below(3, 9 * n))), np.lexsort(x(3, n)), np.lexsort(x(3))
        np.lexsort([gaps(9, n), below(2, 9, n)], 0)
        !np.lexsort([])
        !np.lexsort((x(3), x(4)))
        np.partition(x(n, 9), 3)[:, 3], np.partition(x(9, n), [1, -2], 0, "introselect")[1::6]
        a = x(3, 3); np.take(a, np.argpartition(a, np.asarray([2, 4]), None, "introselect")[2:5:2])
        !np.partition(x(3), 3)
        !np.partition(x(3), 1.0)
        !np.partition(x(3), 1, kind="quicksort")
        !np.partition(x(3), 1, order="name")
        !np.argpartition(x(3), [0, -4])
        !np.argpartition(x(3), 1, order="name")
        np.unique(x(n, 9)), np.unique(x()), np.unique([2, 1, 2])
        np.unique(gaps(9 * n), True, True, True), np.unique(x(n, 9), return_counts=True)
        np.unique(gaps(9 * n), return_index=True, equal_nan=False)
        !np.unique(x(3), axis=1)
        np.isin(x(n, 3), x(9), False, True), np.isin(x(9), [1, 2], kind="sort"), np.isin(1, x(n))
        np.isin(np.arange(5), [3, 1], assume_unique=True, kind="table"), np.isin(x(3), [])
        !np.isin(x(3), x(3), kind="hash")
        np.union1d(x(n, 2), below(20, 4)), np.union1d(x(), [1])
        np.intersect1d(x(n, 9), x(9)), np.intersect1d(gaps(30), gaps(n, 9), return_indices=True)
        np.intersect1d(np.unique(x(9)), [3, 1, 0], True, True)
        np.setdiff1d(x(n, 9), x(9)), np.setdiff1d([5, 1, 3, 0], np.unique(x(n)), True)
    """),
    *cases(
        """
        np.sort(x(n), stable=True), np.argsort(x(n), stable=True)
        !np.sort(x(3), kind="stable", stable=True)
        np.unique(x(n, 3), return_inverse=True), np.unique(x(), return_inverse=True)
        np.unique(x(2, n)[:, below(5, 4 * n)], True, True, True, 1), np.unique(gaps(9), axis=0)[:2]
        np.unique(x(3, n, 7)[below(3, 9)], True, True, True, 0), np.unique(x(2, 9, 1), axis=-2)
        np.sort(np.unique(x(9), sorted=False)), np.sort(np.unique_values([2, 1, 2]))
        np.unique_all(x(n, 3)), np.unique_counts([2, 1, 2]), np.unique_inverse(x(n))
        """,
        since="2.3.0",
    ),
]
