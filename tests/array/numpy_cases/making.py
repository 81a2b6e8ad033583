from numpy_cases import cases

CASES = [
    *cases("""
        np.array([[1, 0], [0, 1]], T), np.array(x(n), ndmin=3, subok=True), np.array(1, dtype=T)
        a = x(n); b = np.array(a); b[...] = 0; a, np.array([a, a]), np.array([x()[()], 1], T)
        a = np.array(x(n, 3), order="F", copy=True); a, a.flags.f_contiguous
        a = x(n, 3); np.asarray(a) is a, np.asanyarray(a, T) is a, np.asarray(a, None, "F").flags["F"]
        a = x(3); b = np.copy(a, subok=False); b[0] = 0; a, np.copy(x(n, 2), "F"), np.copy([1, 2])
        a = np.ascontiguousarray(x(n, 3).T); a, a.flags.c_contiguous, np.ascontiguousarray(x(), T)
        a = np.asfortranarray(x(n, 3), T); a, a.flags.f_contiguous
        np.zeros((n, 2), T), np.ones(n, T, "F"), np.zeros((4, 2), T, order="F").strides
        np.empty((n, 2), T, "F").shape, np.ndarray((n, 2), T, order="C").dtype == T
        np.full((n, 2), 1, T, "F"), np.full((n, 2), x(2)), np.full(n, [1]), np.full((), T(1))
        np.zeros_like(x(n), None, "C", True, (2, n)), np.ones_like([1, 2], T, "F", False, 3)
        np.full_like(x(n, 2), [1, 0]), np.full_like(x(2), 1, "i2", "F", True, (n, 2))
        np.empty_like(x(n), "i2", "C", True, (2, n)).shape, np.ones_like(x()), np.zeros_like(x(n))
        np.eye(n, 4, 1, T, "F"), np.identity(n, T), np.tri(n, 4, -1, T)
        np.tril(x(n, 4), 1), np.triu(x(2, n, 3), k=-1), np.triu(x(n))
        np.diag(x(n)), np.diag(x(n), -2), np.diag(x(n, 4), k=1), np.diag([1, 2])
        !np.diag(x(2, 2, 2))
        np.trace(x(n, 4)), np.trace(x(3, n, 4), 1, 2, 0, 'c8', np.zeros(n, 'c8'))
        np.meshgrid(x(n), x(2), x(3)), np.meshgrid(x(n), [1, 2], indexing="ij", sparse=True)
        np.meshgrid(x(n), x(2), copy=False), np.meshgrid(x(n))
        x(4, 5)[np.ix_([0, 3], below(5, n))], np.ix_(mask(n), [])
        import io; f = io.BytesIO(); np.save(f, x(n, 2), False); f.seek(0); np.load(f, None, False)
        import io; f = io.BytesIO(); np.savez(f, x(n), b=x()); f.seek(0); [*np.load(f).values()]
        import io; f = io.BytesIO(); np.savez_compressed(f, x(n), b=[1]); f.seek(0); np.load(f)["b"]
    """),
    *cases(
        """
        np.arange(n), np.arange(1, 9, 2, T), np.arange(start=2, stop=n + 2), np.arange(below(9))
        np.indices((n, 2), T), np.indices((2, n), sparse=True), np.indices(())
        np.fromfunction(lambda i, j, k: i * k + j, (n, 3), dtype=T, k=2)
        np.mgrid[:n], np.mgrid[:n, 1:7:2], np.ogrid[:2, 1:n], np.ogrid[0:1:5j], np.mgrid[0:1:3j, :2]
        np.triu_indices(n), np.triu_indices(4, 1, 6), np.tril_indices(n, -1, m=3)
        np.linspace(0, 8, n, True, False, T), np.linspace(0, 8, 4, endpoint=False, retstep=True)
    """,
        "iuf",
    ),
    *cases(
        """
        np.linspace(x(2), 9, n), np.linspace([0, 1], [[3], [7]], 4, axis=-1, retstep=True)
        np.logspace(0, 2, n), np.logspace([0, 1], 3, 4, False, 2, T, 1)
    """,
        "f",
        ulps=16,
    ),
    *cases(
        """
        np.asarray(x(n), copy=True), np.astype(x(n), "c8", copy=False), np.from_dlpack(x(n), copy=True)
        np.astype(host.arange(n), T), np.astype(host.ones((2, n), T).T, bool, copy=False)
        np.isdtype(T, "numeric"), np.isdtype(host.dtype(T), kind=("bool", host.float32))
        np.linspace(host.float32(0), 1, 3).dtype
    """,
        since="2.1.0",
    ),
    *cases("""
        np.result_type(x(n), 1, "i1"), np.promote_types(T, np.int8), np.issubdtype(T, np.floating)
        np.can_cast(T, "f4"), np.can_cast(x(n).dtype, "i1", casting="same_kind")
        np.isscalar(x(2)[0]), np.isscalar(x()), np.isscalar(1), np.isscalar([1])
        np.iscomplexobj(x(n)), np.isrealobj(x(n)), np.iscomplexobj([1, 1j]), np.isrealobj(2)
        np.min_scalar_type(300), np.min_scalar_type(x(n)), np.min_scalar_type(x())
        np.iinfo("i2").max, float(np.finfo(dtype="f2").resolution), np.finfo("f4").nmant
    """),
]
