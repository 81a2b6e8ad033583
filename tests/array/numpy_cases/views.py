from numpy_cases import cases

CASES = cases("""
    np.reshape(x(n, 6), (n, 2, 3))
    !np.reshape(x(2, 3), 5)
    np.squeeze(x(1, n, 1))
""")
