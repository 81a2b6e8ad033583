from numpy_cases import cases

CASES = [
    *cases(
        """
        a = x(n, 3); np.sum(a), np.sum(a, 0), np.sum(a, (0, 1), None, None, True), np.sum(x(), 0)
        np.sum(x(n, 3), 1, "c8", np.zeros(n, "c8")), np.sum(x(n, 3), initial=1, where=mask(3))
        np.sum([1, 2]), np.sum([[1, 2]], 0), np.sum(2.5), np.prod(x(n, 3).shape), np.max([1, 2])
        a = x(n, 2); np.prod(a, 1), np.prod(a, 1, "c8", np.zeros((n, 1), "c8"), True, 2, mask(2))
        a = x(n, 3); np.max(a), np.min(a, 0), np.amax(a, 1, np.zeros((n, 1), T), True), np.amin(a)
        np.max(x(n, 3), 0, initial=1, where=mask(n, 3)), np.min(x(n, 3), initial=0, where=mask(3))
        np.min(x(n, 3), 1, out=np.zeros((n, 1), T), keepdims=True)
        a = x(n, 3); np.any(a), np.any(a, 1, np.zeros((n, 1), bool), True, where=mask(3))
        a = x(n, 3); np.all(a), np.all(a, 1, np.zeros((n, 1), bool), True, where=mask(3))
        np.count_nonzero(x(n, 3), 1, keepdims=True)
        np.argmax(x(n, 3)), np.argmax(x(n, 3), 1, np.zeros((n, 1), "i8"), keepdims=True)
        np.argmin(x(), 0), np.argmin(x(n, 3), 1, np.zeros((n, 1), "i8"), keepdims=True)
        np.cumsum(x(n, 3)), np.cumsum(x(n, 3), 0), np.cumsum(x(n), 0, "c8", np.zeros(n, "c8"))
        np.cumsum(x()), np.cumsum([1, 2])
    """,
        ulps=1,
    ),
    *cases("np.cumprod(x(2)), np.cumprod(x(n, 2), 1, 'c8', np.zeros((n, 2), 'c8'))", ulps=1),
    *cases(
        """
        np.cumulative_sum(x(n, 2), axis=1, dtype="c8", out=np.zeros((n, 3), "c8"), include_initial=True)
        np.cumulative_prod(x(n, 2), axis=1, dtype="c8", out=np.zeros((n, 3), "c8"), include_initial=True)
    """,
        ulps=1,
        since="2.1.0",
    ),
]
