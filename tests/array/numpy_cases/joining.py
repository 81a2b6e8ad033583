from numpy_cases import cases

CASES = [
    *cases(
        """
        np.concatenate([x(n, 3), x(2, 3)]), np.concatenate((x(2, n), x(2, 1)), 1)
        np.concatenate([x(n, 2), [[1, 0]]], None), np.concatenate(x(3, n, 2))
        np.concatenate([x(n), x(2)], out=np.zeros(n + 2, T))
        np.concatenate([x(n), mask(2)], dtype="i2", casting="unsafe")
        !np.concatenate([x(2), np.ones(2, F)], dtype="i2")
        !np.concatenate([x(2, 3), x(2, 2)])
        !np.concatenate([])
        np.stack([x(n, 2), x(n, 2)], -1), np.stack([x()[()], 1])
        np.stack([x(n), mask(n)], out=np.zeros((2, n), T)), np.stack([mask(n)], dtype=T, casting="safe")
        np.vstack([x(n), x(2, n)]), np.vstack((mask(n), mask(n)), dtype=T, casting="safe")
        np.hstack([x(n), 1, x()]), np.hstack((mask(2, n), mask(2, 1)), dtype=T, casting="safe")
        np.dstack([x(n), x(n)]), np.dstack([x(n, 2), x(n, 2, 2)]), np.column_stack([x(n), x(n, 2)])
        np.append(x(n, 2), x(3)), np.append(x(n, 2), x(1, 2), axis=0), np.append(x(n), 1)
        np.delete(x(6, n), [1, -1], 0), np.delete(x(2, 3), 4), np.delete(x(7), slice(1, None, 2))
        np.delete(x(n), mask(n)), np.delete(x(5), below(5, 3)), np.delete(x(3), [])
        !np.delete(x(3), 3)
        np.roll(x(n, 3), 2), np.roll(x(n, 3), (1, -4), (0, 1))
        np.tile(x(n, 2), (2, 1, 2)), np.tile(x(), reps=3), np.tile(1, n)
        np.repeat(x(n, 2), 2), np.repeat(x(2, n), [3, 1], 0), np.repeat(1, n), np.repeat(x(), 2, 0)
        np.diff(x(n, 4), 2), np.diff(x(n, 4), 1, 0, x(1, 4), append=x()), np.diff(x(n), prepend=[0])
        np.pad(x(n, 3), 2), np.pad(x(n), (0, 3), constant_values=1), np.pad(x(), 1), np.pad(x(n), 0)
        np.pad(x(n, 2), ((1, 2), (3, 1)), "constant", constant_values=((1, 2), (3, 4)))
        np.pad(x(2, n, 1, 2), [[1], [2], [1], [1]], constant_values=(1, 2))
        np.pad(x(n, 3), (2, 7), "edge")
        np.pad(x(n, 3), (11, 7), "reflect"), np.pad(x(1, 2), 4, "reflect", reflect_type="even")
        np.pad(x(n, 3), (11, 7), mode="symmetric")
        np.pad(x(n, 3), host.array([11, 7]), "wrap")
        !np.pad(x(3), -1)
        !np.pad(x(3), 1.5)
        !np.pad(x(3), 1, "edge", constant_values=1)
    """,
        "biuf",
    ),
    *cases(
        "np.pad(x(130, 131), (3, 2), 'reflect'), np.pad(x(2), 1, constant_values=host.nan)", "fc"
    ),
    *cases("np.concat([x(n), x(2)], axis=0)", since="2.0.0"),
    *cases("np.pad(x(n, 3), {-1: (1, 2)})", since="2.4.0"),
]
