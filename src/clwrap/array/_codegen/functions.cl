// The elementwise functions that take more than an expression. This text is pasted in once for each
// dtype, with the macros of loop.py.

#if IS_INTEGER

// Dividing by 0 traps on a CPU, and so does the lowest number over -1. Magnitudes avoid that case.
static T OF(floor_divide)(T a, T b) {
    U dividend = abs(a), divisor = b == 0 ? 1 : abs(b);
    U quotient = dividend / divisor;
    if ((a < 0) != (b < 0)) quotient = 0 - quotient - (dividend % divisor != 0);
    return b == 0 ? 0 : (T)quotient;
}

static T OF(remainder)(T a, T b) {
    U divisor = b == 0 ? 1 : abs(b), rest = abs(a) % divisor;
    if (rest != 0 && (a < 0) != (b < 0)) rest = divisor - rest;
    return (T)(b < 0 ? 0 - rest : rest);
}

static T OF(fmod)(T a, T b) {
    U rest = abs(a) % (b == 0 ? 1 : abs(b));
    return (T)(a < 0 ? 0 - rest : rest);
}

static T OF(gcd)(T a, T b) {
    U greater = abs(a), lesser = abs(b);
    while (lesser) {
        U rest = greater % lesser;
        greater = lesser, lesser = rest;
    }
    return greater;
}

static T OF(lcm)(T a, T b) { return a == 0 ? 0 : (U)abs(a) / (U)abs(OF(gcd)(a, b)) * (U)abs(b); }

static T OF(pow)(T a, T b) {
    // 0 unless a is 1 or -1. Written with `?:`, this crashes rusticl 25 on bytes.
    if (b < 0) return (a == 1) + (a == (T)-1) * (1 - 2 * (b & 1));
    U result = 1;
    for (U base = a, bits = b; bits; bits >>= 1, base *= base)
        if (bits & 1) result *= base;
    return result;
}

static bool OF(sorts_before)(T a, T b) { return a < b; }

#elif IS_REAL

static T OF(remainder)(T a, T b) {
    T rest = CLWRAP_FMOD(a, b);
    return rest == 0 ? copysign((T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

// Not floor(a / b), whose rounding would make 1 // 0.1 come out as 10.
static T OF(floor_divide)(T a, T b) {
    if (b == 0 || isinf(a) || isinf(b)) return CLWRAP_DIVIDE(a, b);
    T rest = CLWRAP_FMOD(a, b), quotient = CLWRAP_DIVIDE(a - rest, b);
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    T whole = floor(quotient);
    return quotient == 0 ? copysign((T)0, a * b) : quotient - whole > 0.5f ? whole + 1 : whole;
}

static T OF(logaddexp)(T a, T b) {
    return a == b ? a + M(LN2) : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static T OF(logaddexp2)(T a, T b) {
    return a == b ? a + 1 : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) * M(LOG2E);
}

static T OF(mantissa)(T a) {
    int exponent;
    return isfinite(a) ? frexp(a, &exponent) : a;
}

static int OF(exponent)(T a) {
    int exponent;
    frexp(a, &exponent);
    return isfinite(a) ? exponent : 0;
}

// Not every driver's lgamma is right at the ends of its range.
static T OF(gammaln)(T a) {
    return isinf(a) ? INFINITY : fabs(a) < 0x1p-60f ? -log(fabs(a)) : lgamma(a);
}

static T OF(expit)(T a) {
    T small = exp(-fabs(a));
    return CLWRAP_DIVIDE(a < 0 ? small : 1, 1 + small);
}

// The tail magnifies the rounding of erfc's argument t by 2 * t * t, so its slope takes that back.
static T OF(ndtr)(T a) {
#if BITS == 32
    T rest_of_root = 1.21016171e-8f;
#else
    T rest_of_root = -4.833646656726457e-17;
#endif
    T t = -a * M(SQRT1_2), lost = fma(-a, M(SQRT1_2), -t) - a * rest_of_root;
    return erfc(t) / 2 * (t > 1 && t < 30 ? 1 - 2 * t * lost : 1);
}

// Rounds twice, as NumPy's arange and linspace do.
static T OF(ramp)(T position, T step, T start) {
#pragma OPENCL FP_CONTRACT OFF
    return position * step + start;
}

static bool OF(sorts_before)(T a, T b) { return a < b || (b != b && a == a); }

#else

static bool OF(has_nan)(T a) { return a.x != a.x || a.y != a.y; }

static T OF(sign)(T a) {
    if (OF(has_nan)(a)) return (T)(NAN);
    if (a.x == 0 && a.y == 0) return (T)(0);
    if (isinf(a.x) != isinf(a.y)) return isinf(a.x) ? (T)(sign(a.x), 0) : (T)(0, sign(a.y));
    a *= fmax(fabs(a.x), fabs(a.y)) > 1 ? 0.5f : 0x1p60f;  // so that the magnitude is a normal float
    return (T)(CLWRAP_DIVIDE(a.x, C(cabs)(a)), CLWRAP_DIVIDE(a.y, C(cabs)(a)));
}

// NumPy's order: no NaN, then a NaN in the imaginary part, in the real part, and in both.
static bool OF(sorts_before)(T a, T b) {
    int first = 2 * (a.x != a.x) + (a.y != a.y), second = 2 * (b.x != b.x) + (b.y != b.y);
    return first != second ? first < second : a.x < b.x || (!(a.x > b.x) && a.y < b.y);
}

#endif
