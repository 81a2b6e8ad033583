from numpy_cases import cases

KEYWORDS = cases(
    """
    o = x(n, 3); np.add(x(n, 1), x(3), out=o) is o, o
    o = x(n); np.negative(x(n), o); o
    o = x(n); np.add(x(n), 2, out=(o,)); o
    o = x(2, n); np.add(x(n), x(), out=o); o
    o = x(n); np.add(1, 2, out=o); o
    o = np.zeros((), dtype=T); np.add(x(), x(), out=o); o
    o = np.zeros(n, dtype="complex64"); np.add(x(n), x(n), out=o); o
    o = x(n + 1); np.add(o[:-1], o[1:], out=o[1:]); o
    !np.add(x(3), x(3), out=x(2))
    !np.add(x(2, 3), x(3), out=x(3))
    !np.add(x(3), 1j, out=below(5, 3))
    !np.add(x(3), x(3), out=(x(3), x(3)))
    !np.add(x(3), x(3), out=np.broadcast_to(x(1), (3,)))
    !np.add(x(3))
    o = x(n, 3); np.add(x(n, 3), x(3), out=o, where=mask(n, 1)); o
    o = x(n + 1); np.add(o[:-1], 1, out=o[1:], where=(o > 0)[:-1]); o
    o = x(n); np.add(x(n), 1, out=o, where=False); o
    m = mask(2, n); np.add(x(n), 1, out=None, where=m)[m]
    !np.add(x(3), 1, out=x(3), where=mask(2, 3))
    !np.add(x(3), 1, out=x(3), where=below(2, 3))
    np.add(x(n), x(n), dtype="complex64")
    np.multiply(below(100, n), 100, dtype="int8")
    np.less(x(n), x(n), dtype=bool)
    !np.add(x(3) * 0.5, 1, dtype="int32")
    !np.sqrt(x(3), dtype="int32")
    """,
    "iuf",
)

REGROUPED = cases(
    """
    np.add.reduce(x(n, 3))
    np.add.reduce(x(n))
    np.add.reduce(x())
    np.add.reduce(x(2, n, 3), (0, 2), keepdims=True)
    np.add.reduce(x(n, 3), None, "complex64")
    np.add.reduce(x(n, 3), initial=5, where=mask(3))
    o = x(3); np.add.reduce(x(n, 3), out=o) is o, o
    np.maximum.reduce(x(n, 3))
    np.maximum.reduce(x(n, 3), initial=2, where=mask(n, 3))
    np.logical_or.reduce(mask(n, 3), axis=1)
    np.bitwise_and.reduce(below(256, n, 3) | 5)
    !np.maximum.reduce(x(2, 3), where=mask(2, 3))
    !np.add.reduce(x(2, 3), axis=2)
    !np.add.reduce(x(3, 3), out=x(2))
    !np.negative.reduce(x(3))
    !np.less.reduce(x(3))
    np.add.accumulate(x(n, 3))
    np.maximum.accumulate(x(3, n), axis=-1)
    o = x(n); np.add.accumulate(o[::-1], out=o); o
    np.add.accumulate(below(100, n), dtype="int8")
    !np.add.accumulate(x())
    np.add.identity, np.multiply.identity, np.maximum.identity, np.add.nin, np.negative.nout
    """,
    "iuf",
)

IN_ORDER = cases(
    """
    np.subtract.reduce(x(n, 3))
    np.subtract.reduce(x(n + 1))
    np.subtract.reduce(x(3, n), axis=1, keepdims=True, initial=7)
    np.subtract.reduce(x())
    !np.subtract.reduce(x(2, 3), axis=None)
    np.subtract.accumulate(x(2, n, 3), axis=1)
    a = below(3, n, 2) + 1; a[:1] = 1000; np.floor_divide.accumulate(a)
    """,
    "iuf",
)

OUTER_AND_AT = cases(
    """
    np.subtract.outer(x(n, 2), x(3))
    np.add.outer(x(n), x())
    o = x(n, 3); np.add.outer(x(n), x(3), out=o, where=mask(3)); o
    !np.negative.outer(x(2), x(2))
    a = x(4); np.add.at(a, below(8, 3 * n) - 4, x(3 * n)); a
    a = x(4, 3); np.add.at(a, below(4, 2, n), x(3)); a
    a = x(4, 3); np.add.at(a, (below(4, 9), below(3, 9)), 1); a
    a = x(n, 3); np.add.at(a, (slice(None), [0, 2, 0]), x(n, 1)); a
    a = x(n); np.add.at(a, mask(n), 1); a
    a = x(4); np.add.at(a, 2, 1); np.add.at(a, slice(1, None), x(3)); a
    a = x(4); np.add.at(a, [1, 2, 3], a[:3]); a
    a = x(4); np.maximum.at(a, below(4, 3 * n), x(3 * n)); a
    a = x(4); np.negative.at(a, below(4, 3 * n)); a
    a = below(9, 4) + 1000; np.remainder.at(a, below(4, 3 * n), below(90, 3 * n) + 9); a
    !np.add.at(x(4), below(4, 3) + 4, 1)
    !np.add.at(x(4), below(4, 3), x(2))
    !np.add.at(x(4), below(4, 3))
    !np.negative.at(x(4), below(4, 3), 1)
    """,
    "iuf",
)

CASES = KEYWORDS + REGROUPED + IN_ORDER + OUTER_AND_AT
