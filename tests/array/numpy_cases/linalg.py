from numpy_cases import cases

# Adding 40 times the identity makes a matrix well conditioned. Vectors are compared in magnitude.
SOLVERS = cases(
    """
    np.linalg.solve(x(n, 3, 3) + 40 * np.eye(3, dtype=T), x(n, 3, 2))
    np.linalg.solve(x(3, 3) + 40 * np.eye(3, dtype=T), x(3))
    np.linalg.solve(x(3, 3) + 40 * np.eye(3, dtype=T), x(2, n, 3, 2))
    np.linalg.solve(x(2, 1, 3, 3) + 40 * np.eye(3, dtype=T), x(1, n, 3, 2))
    np.linalg.solve(x(n, n) + 40 * np.eye(n, dtype=T), x(n, 2))
    !np.linalg.solve(np.ones((3, 3), dtype=T), x(3))
    !np.linalg.solve(np.zeros((2, 2), dtype=T), x(2, 0))
    !np.linalg.solve(x(3, 2), x(3))
    !np.linalg.solve(x(3, 3), x(2, 3))
    np.linalg.inv(x(2, n, 3, 3) + 40 * np.eye(3, dtype=T))
    np.linalg.inv([[1, 2], [3, 4]])
    !np.linalg.inv(x(3))
    np.linalg.det(x(n, 3, 3))
    np.linalg.det(x(n, n) + 40 * np.eye(n, dtype=T))
    np.linalg.slogdet(x(n, 3, 3) - 40 * np.eye(3, dtype=T))
    np.linalg.slogdet(np.zeros((3, 3), dtype=T))
    a = x(n, 3, 3); np.linalg.cholesky(a @ a.conj().swapaxes(1, 2) + np.eye(3, dtype=T))
    !np.linalg.cholesky(-np.eye(3, dtype=T))
    np.linalg.matrix_power(x(n, 3, 3) + 40 * np.eye(3, dtype=T), -2) * 1000
    a = np.eye(6, dtype=T).reshape(6, 2, 3) * 70; np.linalg.tensorsolve(a + x(6, 2, 3), x(6))
    a = np.eye(6, dtype=T).reshape(2, 3, 6) * 70; np.linalg.tensorsolve(a + x(2, 3, 6), x(6), axes=(0, 1))
    !np.linalg.tensorsolve(x(2, 3, 2), x(2))
    a = np.eye(6, dtype=T).reshape(6, 2, 3) * 70; np.linalg.tensorinv(a + x(6, 2, 3), ind=1)
    !np.linalg.tensorinv(x(2, 2), ind=0)
    """,
    kinds="ifc",
    ulps=30,
    is_slow=True,
)

DECOMPOSITIONS = cases(
    """
    np.linalg.qr(real(2, n, 3))
    np.linalg.qr(real(n, 3), mode="complete")
    np.linalg.qr(real(3, n), "r")
    np.linalg.qr(real(5, 3), "raw")
    !np.linalg.qr(x(3, 3), "other")
    w, v = np.linalg.eigh(real(n, 3, 3)); w, abs(v)
    np.linalg.eigvalsh(real(n, 3, 3), UPLO="U")
    !np.linalg.eigh(x(3, 3), "X")
    !np.linalg.eigh(x(2, 3))
    np.sort(abs(np.linalg.eigvals(real(n, 3, 3))))
    np.sort(abs(np.linalg.eig(real(n, n)).eigenvalues))
    !np.linalg.eig(np.full((2, 2), host.nan))
    u, s, vh = np.linalg.svd(real(2, n, 3), full_matrices=False); abs(u), s, abs(vh)
    u, s, vh = np.linalg.svd(real(3, n)); u.shape, s, vh.shape
    np.linalg.svd(real(n, 3), compute_uv=False)
    u, s, vh = np.linalg.svd(real(n, 3, 3), hermitian=True); s, u * s[:, None] @ vh
    np.linalg.pinv(real(2, n, 3))
    np.linalg.pinv(real(2, 3, 3), [0.5, 0.01], hermitian=True)
    np.linalg.matrix_rank(np.ones((2, 3, 3), dtype=T))
    np.linalg.matrix_rank(real(2, 3, 3), [9, 1], hermitian=True)
    np.linalg.lstsq(real(5, 3), x(5), rcond=None)
    np.linalg.lstsq(real(3, 5), x(3, 2), rcond=-1)
    np.linalg.lstsq(np.ones((5, 3), dtype=T), x(5, 2), rcond=1e-4)
    np.linalg.lstsq(real(3, n), x(3, 2)), np.linalg.lstsq(real(n, 3), x(n))
    np.linalg.lstsq(real(5, 3), x(5, n))
    !np.linalg.lstsq(x(5, 3), x(3))
    a = x(n, 3, 3) + 40 * np.eye(3, dtype=T); [np.linalg.cond(a, p) for p in (None, -2, 1, "fro")]
    np.linalg.cond(np.zeros((3, 3), dtype=T)), np.linalg.cond(np.ones((3, 3), dtype=T), 1)
    [np.linalg.norm(x(2, 3, 3), order, axis=(2, 0)) for order in ("nuc", 2, -2)]
    """,
    kinds="ifc",
    ulps=100,
    since="2.0.0",
    is_slow=True,
)

NORMS = cases(
    """
    np.linalg.norm(x(n, 2, 3))
    np.linalg.norm(x(n, 3), axis=0, keepdims=True)
    [np.linalg.norm(x(n, 3), order, 1) for order in (0, 1, 3, host.inf, -host.inf)]
    [np.linalg.norm(x(4, 3), order, keepdims=True) for order in ("fro", 1, -1, host.inf)]
    !np.linalg.norm(x(3), "fro")
    !np.linalg.norm(x(3, 3), 3)
    !np.linalg.norm(x(2, 2, 2), 2)
    """,
    ulps=8,
    is_slow=True,
)

PRODUCTS = cases(
    """
    [np.linalg.matrix_power(x(n, 2, 2), power) + 0 for power in (0, 1, 2, 3)]
    !np.linalg.matrix_power(x(2, 2), 1.5)
    np.linalg.multi_dot([x(2), x(2, n), x(n, 3), x(3, 2)]) + 0
    out = np.zeros((2, 2), dtype=T); np.linalg.multi_dot([x(2, 3), x(3, 2)], out=out) + 0
    !np.linalg.multi_dot([x(2, 2)])
    """,
    kinds="ifc",
    ulps=1,
    is_slow=True,
)

STANDARD = cases(
    """
    a = x(n, 3, 3); np.linalg.cholesky(np.triu(a @ a.conj().mT) + np.eye(3, dtype=T), upper=True)
    np.linalg.solve(x(n, 3, 3) + 40 * np.eye(3, dtype=T), x(3))
    np.linalg.svdvals(real(n, 3))
    np.linalg.pinv(real(n, 3), rtol=0.5)
    np.linalg.matrix_rank(real(5, 3), rtol=0.5)
    !np.linalg.matrix_rank(x(3, 3), 1, rtol=1)
    np.linalg.vector_norm(x(n, 2, 3), axis=(0, 2), keepdims=True, ord=1)
    np.linalg.matrix_norm(x(n, 2, 3), keepdims=True, ord=-host.inf)
    np.linalg.cross(x(3, n), x(3, 1), axis=0)
    !np.linalg.cross(x(2), x(2))
    np.linalg.outer(x(n), x(2))
    !np.linalg.outer(x(2, 2), x(2))
    np.linalg.diagonal(x(n, 2, 3), offset=1), np.linalg.trace(x(n, 3, 2), offset=-1, dtype=T)
    np.linalg.matmul(x(n, 2), np.linalg.matrix_transpose(x(3, 2)))
    np.linalg.vecdot(x(n, 2), x(2)), np.linalg.tensordot(x(n, 2), x(2), axes=1)
    """,
    kinds="ifc",
    ulps=30,
    since="2.0.0",
    is_slow=True,
)

CASES = SOLVERS + DECOMPOSITIONS + NORMS + PRODUCTS + STANDARD
