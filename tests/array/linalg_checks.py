"""Hard matrices, and LAPACK's measures of a factorisation: errors in units of n times epsilon."""

import numpy as np

import clwrap.array as xp

MOST_ERROR = 5  # LAPACK's own tests allow 20 to 50


def wide(x):
    """On the host, in double precision."""
    x = x.read() if isinstance(x, xp.Array) else x
    return x.astype(np.result_type(x.dtype, np.float64))


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def gaussian(shape, dtype, seed=0):
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def with_values(values, m, n, dtype, is_hermitian=False):
    """A random matrix with these singular values or eigenvalues."""
    u, v = (
        np.linalg.qr(wide(gaussian((k, len(values)), dtype, i)))[0] for i, k in enumerate([m, n])
    )
    return u * values @ adjoint(u if is_hermitian else v)


def extremes(dtype):
    return (1e30, 1e-30) if np.finfo(dtype).bits == 32 else (1e290, 1e-290)


def graded(count, dtype, power=1):
    return np.geomspace(1, float(np.finfo(dtype).eps) ** power, count)


def regular(n, dtype):
    """A stack of square matrices that have inverses."""
    plain, (huge, tiny) = wide(gaussian((n, n), dtype)), extremes(dtype)
    tiny_corner = plain.copy()
    tiny_corner[0, 0] = 1e-20
    rows = graded(n, dtype, 2)[::-1, None]
    matrices = [plain, plain * huge, plain * tiny, tiny_corner, plain * rows, plain * rows.T]
    matrices += [
        np.eye(n)[::-1],
        np.roll(np.eye(n), 1, 0),
        with_values(graded(n, dtype, 0.6), n, n, dtype),
    ]
    return np.array(matrices, dtype)


def definite(n, dtype):
    plain, (huge, tiny) = with_values(np.linspace(1, 3, n), n, n, dtype, True), extremes(dtype)
    rows = graded(n, dtype)
    matrices = [plain, plain * huge, plain * tiny, np.eye(n), rows[:, None] * plain * rows]
    return np.array([*matrices, with_values(graded(n, dtype, 0.5), n, n, dtype, True)], dtype)


def general(m, n, dtype, is_hermitian=False):
    """Also rank-deficient and zero ones, and ones whose values are repeated or nearly so."""
    k, (huge, tiny), eps = min(m, n), extremes(dtype), float(np.finfo(dtype).eps)
    plain, steps = wide(gaussian((m, n), dtype)), np.arange(k)
    spectra = [graded(k, dtype), graded(k, dtype, 3), steps % 2, steps == 0, steps % 2 - 0.5]
    matrices = [with_values(x, m, n, dtype, is_hermitian) for x in [*spectra, 1 + eps * steps]]
    matrices += [plain, plain * huge, plain * tiny, plain * 0, np.ones((m, n)), -np.eye(m, n)[::-1]]
    matrices += [plain * graded(m, dtype, 3)[::-1, None], plain * graded(n, dtype, 3)[::-1]]
    matrices += [np.triu(plain, 1), 1 / (1 + np.add.outer(np.arange(m), np.arange(n)))]
    matrices.append(plain * (np.arange(m) < 2)[:, None])
    if is_hermitian:
        matrices = [x + adjoint(x) for x in matrices]
    return np.array(matrices, dtype)


def size(a):
    """The 1-norm of each matrix."""
    return abs(a).sum(-2).max(-1)


def check_small(error, scale, a, what):
    """`error` has a matrix for each of a's."""
    allowed = MOST_ERROR * max(a.shape[-2:]) * float(np.finfo(a.dtype).eps) * scale
    (bad,) = np.nonzero(~(size(error) <= allowed))
    ratios = MOST_ERROR * size(error)[bad] / (allowed + 0 * size(error))[bad]
    assert not len(bad), f"{what} of {a.shape} {a.dtype}: matrices {bad[:5]} have {ratios[:5]}"


def check_orthonormal(q, a):
    check_small(adjoint(q) @ q - np.eye(q.shape[-1]), 1, a, "orthogonality")


def check_solve(a, columns):
    b = gaussian((*a.shape[:2], columns), a.dtype, 5)
    x = wide(xp.linalg.solve(xp.asarray(a), xp.asarray(b)))
    check_small(wide(a) @ x - b, size(wide(a)) * size(x), a, "solve")


def check_inv(a):
    x = wide(xp.linalg.inv(xp.asarray(a)))
    check_small(wide(a) @ x - np.eye(a.shape[1]), size(wide(a)) * size(x), a, "inv")


def check_slogdet(a):
    sign, logarithm = map(wide, xp.linalg.slogdet(xp.asarray(a)))
    wanted_sign, wanted = np.linalg.slogdet(wide(a))
    allowed = a.shape[1] * float(np.finfo(a.dtype).eps) ** 0.4  # by the worst condition number
    np.testing.assert_allclose(sign, wanted_sign, atol=allowed)
    np.testing.assert_allclose(logarithm, wanted, atol=allowed, rtol=9 * np.finfo(a.dtype).eps)


def with_upper_spoilt(a):
    return xp.asarray(np.where(np.tri(a.shape[1], dtype=bool), a, np.nan))


def check_cholesky(a):
    lower = wide(xp.linalg.cholesky(with_upper_spoilt(a)))
    assert not np.triu(lower, 1).any()
    assert (lower.diagonal(0, 1, 2) == abs(lower.diagonal(0, 1, 2))).all()
    check_small(lower @ adjoint(lower) - a, size(wide(a)), a, "cholesky")


def check_qr(a, mode="reduced"):
    q, r = map(wide, xp.linalg.qr(xp.asarray(a), mode))
    assert q.shape[-1] == (a.shape[1] if mode == "complete" else min(a.shape[1:]))
    assert not np.tril(r, -1).any()
    check_orthonormal(q, a)
    # Each column is accurate, however small it is.
    lengths = abs(wide(a)).sum(-2, keepdims=True) + float(np.finfo(a.dtype).tiny)
    check_small((q @ r - a) / lengths, 1, a, "qr")


def check_eigh(a):
    values, vectors = map(wide, xp.linalg.eigh(with_upper_spoilt(a)))
    assert (np.diff(values) >= 0).all()
    check_orthonormal(vectors, a)
    check_small(wide(a) @ vectors - vectors * values[:, None], size(wide(a)), a, "eigh")


def check_eigvalsh(a):
    error = wide(xp.linalg.eigvalsh(xp.asarray(a))) - np.linalg.eigvalsh(wide(a))
    check_small(error[:, None], size(wide(a)), a, "eigvalsh")


def check_svd(a, is_full=False):
    u, s, vh = map(wide, xp.linalg.svd(xp.asarray(a), is_full))
    k = min(a.shape[1:])
    assert (u.shape[2], vh.shape[1]) == (a.shape[1:] if is_full else (k, k))
    assert (np.diff(s) <= 0).all() and (s >= 0).all()
    check_orthonormal(u, a)
    check_orthonormal(adjoint(vh), a)
    check_small(u[..., :k] * s[:, None] @ vh[:, :k] - a, size(wide(a)), a, "svd")


def check_svdvals(a):
    wanted = np.linalg.svd(wide(a), compute_uv=False)
    error = wide(xp.linalg.svdvals(xp.asarray(a))) - wanted
    check_small(error[:, None], wanted[:, 0], a, "svdvals")


def repeated(a, count):
    return np.resize(a, (max(count, len(a)), *a.shape[1:]))


def check_square_ones(n, dtype, count=1):
    for columns in (1, 2 * n + 3):
        check_solve(repeated(regular(n, dtype), count), columns)
    check_inv(repeated(regular(n, dtype), count))
    check_slogdet(repeated(regular(n, dtype), count))
    check_cholesky(repeated(definite(n, dtype), count))
    check_eigh(repeated(general(n, n, dtype, True), count))
    check_eigvalsh(repeated(general(n, n, dtype, True), count))


def check_any_shape(m, n, dtype, count=1):
    a = repeated(general(m, n, dtype), count)
    check_qr(a)
    check_qr(a, "complete")
    check_svd(a)
    check_svd(a, is_full=True)
    check_svdvals(a)
