from numpy_cases import cases

CASES = [
    *cases(
        """
        a = x(n, 3); a.sum(0), a.prod(1), a.max(1), a.min(1), a.any(0), a.all(), a.cumsum(1)
        a = x(n, 2); a.argmax(1), a.argmin(1), a.cumprod(1), a.dot(x(2)), a.trace(), a.nonzero()
        a = x(n, 3); a.mean(1), a.var(1), a.std(1, ddof=1)
    """,
        ulps=8,
    ),
    *cases("""
        a = x(n, 1, 3); a.ravel(), a.squeeze(1), a.swapaxes(0, 2), a.diagonal(), a.repeat(2, 0)
        a = x(n, 2, 3); a.transpose(), a.transpose(2, 0, 1), a.transpose((1, 0, 2)), a.T
        a = x(n, 3); a.ndim, a.size, a.nbytes
        a = x(n, 6); a.reshape(n, 2, 3), a.reshape((6, n), order="F"), a.flatten("F"), a.copy("F")
        a = np.zeros(3, T); a.flatten()[0] = 1; a.copy()[1] = 1; a.view()[2] = 1; a
        a = x(4, 3); a.take([1, 5]), a.compress([1, 0, 1], axis=1), a.item(5), a.item(1, 2)
        a = x(n, 3); a.conj(), a.conjugate(), a.real, a.imag, a.tolist(), a.tobytes(), a.tobytes("F")
        a = x(n, 3); a.astype("c8", "F", "unsafe", True, False), a.astype(T, copy=False) is a
        !x(3).astype("c8").astype(bool, casting="same_kind")
        a = x(n, 3); a.fill(1); b = x(3); b.fill(x(2)[0]); b.put([0], [1]); a, b
        a = x(n, 4); a.sort(); b = x(4, n); b.sort(0, "stable"); a, b, x(n).argsort(kind="stable")
        a = x(7); a.partition(3); b = x(7); a[3], b[b.argpartition(2)[2]], np.sort(a).searchsorted(b)
        a = x(3, 4); a.flat[::5] = 1; a, a.flat[5], a.flat[2:7], len(a.flat), list(a.flat)
        a = x(n, 3); a.flat == 1, a.flat != a.T.flat, a.flat < 1, a.flat >= a.ravel()
        a = x(n, 3); a.flat = 1; b = x(2, 3); b.flat = [1, 0]; a, b
        a = x(n); a.real = 1; a
        !x(3).real.imag[0] = 1; 0
        a = x(4, 6).copy(); a.strides, a[::2, ::-1].T.strides, a.T.flags.f_contiguous, a[:, ::2].flags["C"]
        x(3).flags.writeable, np.broadcast_to(x(3), (2, 3)).flags["WRITEABLE"]
        a = x(n, 16).copy(); a.view("u1"), a.view("u1").view(T), a[:, 8:].view("i8")
        a = x(n, 3); a + [1, 0, 1], (1, 0, 1) * a, a == range(3), a + host.array(T(1))
        a = x(n, 3); a += [False, True, True]; T(1) * a
    """),
    *cases(
        """
        a = real(n, 3); a.round(), a.round(1), a.clip(-2, 3), a.clip(max=1), divmod(a, 2)
        a = np.zeros(4, T); a.view("u1")[0] = 1; a.view(f"i{a.itemsize}"), x(2)[0].view(f"u{a.itemsize}")
        !x(3, 4).astype("i2")[:, ::2].view("i1")
    """,
        "iuf",
        ulps=2,
    ),
    *cases("x(2, n, 3).mT", since="2.0.0"),
    *cases("a = x(n, 3); a.imag = 2; a.real[...] = a.imag; a", "c"),
]
