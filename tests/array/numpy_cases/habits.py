"""Spellings and options that other people's programs use."""

from numpy_cases import cases

CASES = [
    *cases("""
        a = x(n, 6).copy(); b = a[...]; a.shape = -1; a[:1] = 1; a, b
        a = x(6).copy(); b = a.ravel(); b.shape = 2, 3; a, b
        a = x(4).copy(); b = a[1]; a.shape = 2, 2; b, a
        fuse(lambda a: (a * a, setattr(a, "shape", (3, 2)), a * a)[::2])(x(2, 3).copy())
        !a = x(6); a.shape = 4; a
        np.r_[x(n), x(), True, x(2)], np.r_[x(n, 2), x(1, 2)], np.r_[x(2)], np.r_[x(2), 1, [2, 3]]
        np.c_[x(n), x(n, 2)], np.c_[x(2, n, 1), x(2, n, 2)], np.c_[1, x(1), 2], np.c_[x(n)]
        !np.r_[x(2), x(2, 2)]
        x(n, 4)[np.s_[1:, ::2]], x(n)[np.index_exp[1:]]
        np.moveaxis(x(n, 2, 3), range(2), host.array([2, 0])), np.flip(x(n, 2), range(2))
        np.sort(x(n), kind="merge"), x(n, 2).flatten("f"), x(2, 3).T.astype(T, "c").flags.c_contiguous
        !np.sort(x(3), kind="bubble")
        !np.searchsorted(x(1), 1, sorter=[-1])
        !np.ravel_multi_index(([0], [0]), (2, 0), "clip")
        !np.arange(3, dtype=bool)
        np.can_cast(T, "U32"), np.can_cast("<i8", ">i8", "no")
        np.pad(x(n, 3), ((2, 0), (1, 3)), "maximum"), np.pad(x(3, 2), 1, "minimum", stat_length=(1, 9))
        np.pad(x(n, 3), (1, 2), "empty").shape
        !np.pad(x(3), 1, "maximum", stat_length=0)
        !np.pad(x(3), 1, "wrap", end_values=1)
        k = below(2, 1)[0]; np.pad(x(n), (1, k), constant_values=(k, 1)), np.partition(x(3), [k, 2])[k]
        a = x(n, 2); a == None, a != None, a[a != None], x() == None
        np.broadcast_to(x(3), (2, 3)).ravel("K"), np.broadcast_to(x(3, 1), (3, n)).flatten("K")
        a = x(3, 2); a.flat[1:] = [1, 0]; a.flat[[0, 2]] = a[1]; a, a.flat.copy(), a.flat[-1], a.item(3)
        a = x(2); np.copyto(a, x(1, 1, 2), where=mask(2)); a
        a = x(3); a.partition(1, 0, "introselect"); a[1]
        np.add(x(), T(1), where=np.array(True), out=None)
        !np.delete(x(3), None)
        !np.delete(x(3), np.array(True))
        !np.sort(x(3), kind="N")
        !np.unravel_index(below(4, 2), (2, 2), order="A")
        !np.sqrt(4.0, order="none")
    """),
    *cases(
        """
        np.r_[0:n, -1, 2:3:3j], np.r_[:3], np.c_[0:2, 0.5:2]
        np.clip(real(n), 0, 5, out=np.empty(n, "u1"), casting="unsafe")
        !real(3).clip(0, 5, np.empty(3, "u1"))
        !np.nan_to_num(real(1), nan=[1, 2])
        np.arange(0, 5, np.inf), np.arange(0, 5, -np.inf), np.round(below(9))
        """,
        "f",
    ),
    *cases("np.mgrid[: T(2), 1:3], np.ogrid[: T(n), :1:3j]", "iuf", since="2.0.0"),
    *cases(
        """
        np.pad(x(n, 4), (1, 2), "mean", stat_length=((2, 1), (4, 2))), np.pad(x(4, 3), 2, "median")
        np.pad(x(n, 3), ((4, 0), (2, 4)), "linear_ramp", end_values=(1, 5)), np.pad(x(2), 2, "linear_ramp")
        """,
        "iuf",
        ulps=2,
    ),
    *cases(
        """
        [np.histogram(real(41 * n), rule) for rule in ("auto", "fd", "scott", "rice", "sturges", "sqrt")]
        np.histogram_bin_edges(real(99), "auto", range=(1, 7)), np.histogram(x(1), "fd")
        !np.histogram(x(5), "auto", weights=x(5))
        !np.histogram(x(5), "best")
        """,
        "iuf",
        ulps=2,
        since="2.3.0",
    ),
    *cases(
        """
        np.astype(np.sqrt(4.0), T)
        !np.delete(x(3), True)
        """,
        since="2.1.0",
    ),
    *cases(
        "np.sign(np.array([complex(host.inf, 1), complex(2, -host.inf), host.nan], T))",
        "c",
        since="2.0.0",
    ),
]
