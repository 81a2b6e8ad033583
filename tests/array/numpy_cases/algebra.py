from numpy_cases import cases

ANY_ZERO = 0.1  # rusticl drops the 0 that a sum starts from, and so can give -0.0

PRODUCTS = cases(
    """
    np.matmul(x(n, 3), x(3, 2))
    np.matmul(x(2, 1, 3, n), x(3, n, 2))
    np.matmul(x(3, 1), x(1, n))
    np.matmul([1, 0, 1], x(3))
    out = x(n, 2); np.matmul(x(n, 3), x(3, 2), out) is out, out
    a = x(3, 3); np.matmul(a, a, out=(a,))
    np.matmul(x(n, 3), x(3), dtype=host.complex64)
    !np.matmul(x(2, 3), x(2, 3))
    !np.matmul(x(2, 3), 2)
    !np.matmul(x(2, 3), x(3, 2), out=x(2, 3))
    np.dot(x(n), x(n))
    np.dot(x(2, n), x(n))
    np.dot(x(2, 3, n), x(4, n, 2))
    np.dot(x(3), x(n, 3, 2))
    np.dot(x(), x(n)) + 0
    np.dot(2, 3.5)
    out = np.zeros((n, 2), dtype=T); np.dot(x(n, 3), x(3, 2), out) is out, out
    !np.dot(x(2, 3), x(2, 3))
    !np.dot(x(2, 1), x(3, 2))
    np.vdot(x(n, 2), x(2, n))
    !np.vdot(x(1), x(3))
    np.inner(x(2, n), x(3, 2, n))
    np.inner(x(n), x()) + 0
    !np.inner(x(2, 3), x(3, 2))
    np.outer(x(n, 2), x(3))
    np.outer(x(), [1, 2])
    out = x(n, 3); np.outer(x(n), x(3), out=out) is out, out
    np.kron(x(2, n), x(3, 2))
    np.kron(x(n), x(2, 1, 3))
    np.kron(x(), x())
    np.trace(x(3, n, 4), -1, 2, 0), np.trace(x(3, 3), offset=7)
    np.trace(x(2, n, 3), axis1=-1, axis2=1, dtype=T)
    out = x(n); np.trace(x(2, 3, n), 1, dtype=T, out=out) is out, out
    !np.trace(x(3))
    !np.trace(x(3, 3), axis2=0)
    np.tensordot(x(2, n, 3), x(n, 3, 2))
    np.tensordot(x(n), x(2, 2), 0)
    np.tensordot(x(3, 2, n), x(n, 4, 3), ([0, -1], [2, 0]))
    np.tensordot(a=x(3, n), b=x(3, 2), axes=(0, 0))
    np.tensordot(x(3, 2), x(2, 3), host.array([[0, 1], [1, 0]]))
    !np.tensordot(x(2, 3), x(2, 3), 1)
    !np.tensordot(x(2, 2), x(2, 2), ([0, 0], [0, 1]))
""",
    ulps=ANY_ZERO,
)
PRODUCTS += cases(
    """
    np.matmul(x(n, 3), x(3), dtype=host.int32, casting="unsafe")
    np.matmul(x(n, 3), x(3), out=below(2, n), casting="unsafe")
    !np.matmul(x(2, 3), x(3), dtype=host.int32)
    !np.matmul(x(2, 3), x(3), out=below(2, 2))
    !np.matmul(x(2, 3), mask(3), casting="no")
    !np.dot(x(2, 3), x(3), out=np.zeros(2, dtype=host.complex64))
    """,
    kinds="f",
)
PRODUCTS += cases(
    """
    np.vecdot(x(2, n), x(n))
    np.vecdot(x(3, n), x(3, 1), axis=0, keepdims=True)
    np.vecdot(x(n, 3), x(3), dtype=host.complex64, casting="same_kind")
    out = x(n); np.vecdot(x(n, 3), x(3), out=(out,)) is out, out
    !np.vecdot(x(2, 3), x(1))
    """,
    since="2.0.0",
)

EINSUM = cases(
    """
    np.einsum("ij,jk", x(2, n), x(n, 3))
    np.einsum("bij, bkj -> kbi", x(n, 2, 3), x(n, 4, 3))
    np.einsum("ba,aC", x(2, 3), x(3, n))
    np.einsum("ii", x(n, n))
    np.einsum("iji->ji", x(n, 2, n))
    np.einsum("ij->", x(n, 3))
    np.einsum("", x())
    np.einsum("i,j", x(n), x(3))
    np.einsum("ij,k->i", x(n, 2), x(3))
    np.einsum("iij,jkk->ik", x(2, 2, n), x(n, 3, 3))
    np.einsum("...i,...i", x(2, 1, 3), x(n, 3))
    np.einsum("i...,i...->...", x(3, n), x(1, 2, 1))
    np.einsum("i...->i", x(n))
    np.einsum("ij,jk,kl,l->i", x(2, 3), x(3, n), x(n, 2), x(2), optimize="optimal")
    np.einsum("ai,i,bi->ab", x(1, n), x(n), x(2, n), optimize=["einsum_path", (0, 1), (0, 1)])
    np.einsum("i,i", x(n), x(n), optimize=True) + np.einsum("i->", x(2), optimize="greedy")
    np.einsum("i,i", [1, 0, 1], x(3))
    np.einsum(x(2, n), [0, 30], x(n, 3), [30, 1])
    np.einsum(x(n, 2, 3), [..., 0, 1], [1, ...])
    np.einsum("ij,j", x(n, 3), x(3), dtype=host.complex64, casting="same_kind")
    np.einsum("i,i", below(9, n), x(n))
    np.einsum("ij,jk", x(n, 3), x(3, 2), order="F"), np.einsum("ji", x(n, 2), order="C")
    out = x(n); np.einsum("ij,j", x(n, 3), x(3), out=out) is out, out
    a = x(n, n); np.einsum("ii->i", a)[...] = 1; a
    a = x(2, 2); np.einsum("ij->ji", a)[0] = 1; a
    !np.einsum()
    !np.einsum("i")
    !np.einsum("i,i", x(2))
    !np.einsum("i", x(2, 2))
    !np.einsum("ij...", x(2))
    !np.einsum("i1", x(2, 2))
    !np.einsum("..i", x(2))
    !np.einsum("......", x(2))
    !np.einsum("i->j", x(2))
    !np.einsum("i->ii", x(2))
    !np.einsum("i->i->i", x(2))
    !np.einsum("...i->i", x(2, 2))
    !np.einsum("ii", x(2, 1))
    !np.einsum("i,i", x(2), x(3))
    !np.einsum(x(2), [52])
    !np.einsum(x(2), [0.0])
    !np.einsum("i", x(2), order="X")
    !np.einsum("i,i", x(2), x(2), casting="any")
    !np.einsum("i,i,i", x(2), x(2), x(2), optimize=[4])
    !np.einsum("ij->i", x(2, 2), out=x(3))
""",
    ulps=ANY_ZERO,
)
EINSUM += cases(
    """
    np.einsum("i,i", real(n), real(n), dtype=host.int32, casting="unsafe")
    np.einsum("ij->i", x(n, 2), out=below(2, n), casting="unsafe")
    !np.einsum("i,i", x(2), x(2), dtype=host.int32)
    !np.einsum("ij->i", x(2, 2), out=below(2, 2))
    """,
    kinds="f",
)

CROSS = cases(
    """
    np.cross(x(3), x(3))
    np.cross(x(n, 1, 3), x(2, 3))
    np.cross(x(3, n), x(n, 3), 0, 1, 0)
    np.cross(x(3, n), x(3, n), axis=0)
    a = real(n, 3); np.cross(a, a)
    !np.cross(x(4), x(4))
    !np.cross(x(), x(3))
    !np.cross(x(3), x(3), axisc=1)
""",
    kinds="iuf",
    ulps=ANY_ZERO,
)

CASES = PRODUCTS + EINSUM + CROSS

CASES += cases(
    "np.cross(x(n, 2), x(2)), np.cross(x(n, 2), [1, 2, 3]), np.cross(x(3), x(n, 2))",
    kinds="iuf",
    ulps=ANY_ZERO,
    before="2.5.0",
)
CASES += cases(
    """
    np.vdot(x(), x(1)) + 0
    np.einsum(",i,->i", 2, x(n), x())
    """,
    ulps=ANY_ZERO,
    since="2.0.0",  # before, the dtype of a scalar did not count
)
