from numpy_cases import cases

CASES = cases("""
    np.reshape(x(n, 6), (n, 2, 3))
    np.reshape(x(n, 6), (3, n, 2), order="F"), np.reshape(x(n, 6).copy().T, -1, "A")
    !np.reshape(x(2, 3), 5)
    !np.reshape(x(2, 3), 6, "K")
    a = x(n, 3, 2); np.ravel(a), np.ravel(a, "F"), np.ravel(x()), np.ravel([[1, 2], [3, 4]])
    a = x(n, 3, 2).copy(); np.ravel(a.T, order="A"), np.ravel(a.swapaxes(0, 1), "K")
    a = np.zeros((2, 3), T); np.ravel(a)[4] = 1; np.ravel(a.T)[0] = 1; a
    np.squeeze(x(1, n, 1)), np.squeeze(x(1, n, 1), 2), np.squeeze(x(1, 1), axis=(0, 1))
    np.expand_dims(x(n, 2), (0, -1)), np.expand_dims(x(), axis=0)
    np.atleast_1d(x()), np.atleast_1d(x(n), 2), np.atleast_2d(x(n)), np.atleast_2d(x(), x(n, 2, 2))
    np.atleast_3d(x(), x(n), x(n, 2), x(n, 2, 3))
    np.broadcast_to(x(n, 1), (2, n, 3)), np.broadcast_to(array=2, shape=(n, 2))
    np.broadcast_arrays(x(n, 1), x(3), 1), np.broadcast_shapes((n, 1), (3,))
    a = x(n, 2, 3); np.transpose(a), np.transpose(a, (1, 2, 0)), np.transpose(x(), axes=())
    !np.transpose(x(2, 3), (0, 0))
    np.swapaxes(x(n, 2, 3), 0, -1), np.moveaxis(x(n, 2, 3), [0, 1], destination=[2, 0])
    a = x(n, 3); np.flip(a), np.flip(a, 1), np.flipud(a), np.fliplr(a), np.flip(x())
    !np.fliplr(x(3))
    [np.rot90(x(n, 3), k) for k in range(-1, 5)], np.rot90(x(n, 2, 3), axes=(2, 0))
    !np.rot90(x(2, 3), 1, (0, 0))
    [np.diagonal(x(n, 4), k) for k in (-9, -2, 0, 1, 9)], np.diagonal(x(3, n, 4), 1, 2, 0)
    !np.diagonal(x(3))
    !np.diagonal(x(3, 3))[0] = 1; 0
    f = np.lib.stride_tricks.sliding_window_view; f(x(n, 6), 3, 1), f(x(4, 5), (2, 3))
    np.lib.stride_tricks.sliding_window_view(x(6), (2, 3), axis=(0, 0), writeable=False)
    !np.lib.stride_tricks.sliding_window_view(x(3), 4)
    !np.lib.stride_tricks.sliding_window_view(x(3), 2)[0, 0] = 1; 0
    a = x(n, 3); np.shape(a), np.ndim(a), np.size(a), np.size(a, 1), np.shape([a, a]), np.ndim(2)
    a = x(4, 4); np.shares_memory(a[0], a[1]), np.shares_memory(a[0], a.T[0])
    a = x(4); np.may_share_memory(a, a[1:]), np.may_share_memory(a, a.copy())
    np.split(x(6, n), 3), np.split(x(n, 7), [1, 5, 9], axis=1), np.split(x(7), np.asarray([2, -1]))
    !np.split(x(7), 3)
    np.array_split(x(n, 2), 3), np.array_split(x(2, n), [3, 1], -1)
    !np.array_split(x(3), 0)
    np.hsplit(x(n, 4), 2), np.hsplit(x(4), [1]), np.vsplit(x(4, n), 2)
""") + cases(
    """
    np.reshape(x(n, 6), shape=(6, n), copy=True), np.permute_dims(x(n, 2), axes=(1, 0))
    np.matrix_transpose(x(2, n, 3)), np.unstack(x(2, n)), np.unstack(x(n, 2), axis=1)
    """,
    since="2.1.0",
)
