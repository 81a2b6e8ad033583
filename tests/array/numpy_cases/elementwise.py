import sys

from numpy_cases import cases


def calls(names, operands, **keywords):
    """Each line is one kernel on the device. test_accuracy.py has the hard values."""
    functions = ", ".join(f"np.{name}" for name in names.split())
    return cases(f"a = {operands}; fuse(lambda: [f(*a) for f in ({functions})])()", **keywords)


TRIGONOMETRIC = "sin cos tan sinh cosh tanh"
# There, NumPy's exponent of an infinity or a NaN is -1, and not 0.
CLIP_ON_WINDOWS = ".clip(0)" if sys.platform == "win32" else ""
CASES = [
    *calls(
        "abs absolute conj conjugate square isnan isinf isfinite logical_not", "[x(n, 2)]", ulps=4
    ),
    *calls("negative positive sign", "[x(n, 2)]", kinds="iuf", ulps=1),
    *calls("ceil floor trunc rint signbit fabs", "[real(n, 2)]", kinds="f"),
    *calls("deg2rad rad2deg radians degrees cbrt", "[real(n, 2)]", kinds="biuf", ulps=4),
    *calls("exp exp2 expm1 sqrt", "[real(n, 2)]", ulps=16),
    *calls("log log2 log10 log1p reciprocal", "[abs(real(n)) + 1]", kinds="f", ulps=8),
    *calls(TRIGONOMETRIC, "[real(n, 2)]", kinds="f", ulps=8),
    *calls("arcsin arccos arctan arcsinh arccosh arctanh", "[real(n) / 5]", kinds="f", ulps=8),
    *calls("asin acos atan asinh acosh atanh", "[real(n) / 5]", kinds="f", ulps=8, since="2.0.0"),
    *calls("invert bitwise_not", "[x(n, 2)]", kinds="biu"),
    *calls("add multiply maximum minimum fmax fmin", "gaps(n, 3), gaps(3)", ulps=1),
    *calls("subtract floor_divide remainder mod fmod", "x(n, 3), x(3)", kinds="iuf", ulps=1),
    *calls(
        "divide true_divide power", "x(n, 3), below(3, 3).astype(T) + T(1)", ulps=16, kinds="iufc"
    ),
    *calls("arctan2 hypot logaddexp logaddexp2", "real(n, 3), real(3)", kinds="biuf", ulps=8),
    *calls("copysign nextafter heaviside", "x(n, 3), x(3)", kinds="f"),
    *calls("equal not_equal less less_equal greater greater_equal", "gaps(n, 3), gaps(3)"),
    *calls("logical_and logical_or logical_xor", "x(n, 3), x(3)"),
    *calls("bitwise_and bitwise_or bitwise_xor", "x(n, 3), x(3)", kinds="biu"),
    *calls("gcd lcm left_shift right_shift", "x(n, 3), x(3)", kinds="iu"),
    *calls("atan2 pow", "abs(real(n)), x(n)", kinds="f", ulps=16, since="2.0.0"),
    *calls("bitwise_left_shift bitwise_right_shift", "x(n), x(n)", kinds="iu", since="2.0.0"),
    *cases("np.bitwise_invert(x(n))", "biu", since="2.0.0"),
    *cases(
        """
        np.divmod(x(n, 3), x(3)), np.divmod(7, x(n)), np.divmod(7, 2)
        a, b = x(n), abs(x(n)) + 1; np.divmod(a, b, out=(a, b)), np.divmod(x(n), 3, a, None)
        !np.divmod.reduce(x(3))
        np.modf(real(n, 2)), np.frexp(real(n, 2)), np.frexp(x()), np.modf(2.5)
        np.ldexp(real(n, 2), below(9, 2) - 4), np.ldexp(x(n), 2), np.ldexp(1.5, below(9, n))
        !np.ldexp(x(3), 0.5)
        np.round(real(n, 3)), np.round(real(n, 3), 2), np.around(x(n) * 5, -1), np.round(2.567, 2)
        np.round(real(n), decimals=1, out=np.zeros(n, T)), np.round(x(n), -3)
        np.clip(x(n, 3), 1, x(3)), np.clip(x(n), None, 2, np.zeros(n, T)), np.clip(5, 0, 3)
        np.clip(x(n), a_min=1, a_max=[4])
        np.isposinf(1 / x(n, 9)), np.isneginf(-1 / x(n, 9)), np.isposinf(1)
        np.isposinf(x(n), np.ones(n, bool)), np.isneginf(x(n), out=np.ones(n, bool))
        np.fmax.reduce(gaps(n, 2), 1), np.fmin.reduce(gaps(n, 2), 1), np.fmax.accumulate(gaps(n))
    """,
        "iuf",
        ulps=1,
    ),
    *cases("np.clip(x(n), min=1, max=4)", "iuf", since="2.1.0"),
    *cases(
        f"""
        a = np.asarray([host.inf, -host.inf, host.nan, -0.0, 0], T); np.modf(a), np.frexp(a)[0]
        np.frexp(np.asarray([host.inf, -host.inf, host.nan, -0.0, 0], T))[1]{CLIP_ON_WINDOWS}
        a = np.asarray([0, 1, -1, host.inf], T); np.nextafter(a, a[:, None]) != a, np.heaviside(a, a)
    """,
        "f",
    ),
    *cases(
        """
        np.sinc(real(n, 3)), np.sinc(x(n, 9)), np.sinc(0.5)
        np.angle(x(n, 3)), np.angle(x(n), deg=True), np.angle(1j)
        np.real(x(n)), np.imag(x(n)), np.isreal(x(n, 9)), np.iscomplex(x(n, 9)), np.real(1j)
        np.nan_to_num(gaps(n, 3)), np.nan_to_num(gaps(n), nan=2), np.nan_to_num(host.nan)
        a = gaps(n); np.nan_to_num(a, copy=False) is a, a
        a = gaps(n, 3); np.isclose(a, a), np.isclose(a, gaps(3), 0.51, 1.1, True), np.isclose(1, a)
        a = gaps(n, 3); np.allclose(a, a), np.allclose(a, x(3), 9.5, 30, True), np.isclose(1.0, 1)
        a = gaps(n, 3); np.array_equal(a, a), np.array_equal(a, a, True), np.array_equal(a, [1])
    """,
        ulps=8,
    ),
    *cases(
        """
        np.round(real(n), 1)
        a = np.asarray([host.inf, -host.inf, 1], T); np.nan_to_num(a), np.nan_to_num(a, True, 0, 5, -5)
        a = np.asarray([host.inf, -host.inf, 1], T); np.isclose(a, a[:, None])
    """,
        "fc",
        ulps=2,
    ),
    *cases(
        """
        np.sqrt(2.0), np.add(1, T(1)), np.exp(host.array(1.0)), np.maximum(1, 2, dtype="f4")
        np.add([1, 2], 3), np.multiply(x(n, 2), (1, 2)), np.multiply.outer([1, 2], x(n))
        np.add(x(n), 0.5, out=np.zeros(n, "i8"), casting="unsafe")
        np.add(x(n), x(n), dtype="i2", casting="unsafe"), np.add(x(n), x(n), casting="no")
        !np.add(x(3), mask(3), casting="no")
        !np.add(x(3), 1, out=np.zeros(3, bool), casting="safe")
        a = np.add(x(4, 3), 1, order="F"); a, a.flags.f_contiguous
    """,
        "if",
    ),
]
