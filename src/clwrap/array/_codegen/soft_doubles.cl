// Doubles in software, for integers that meet floats on a device without doubles. A value is the
// bits of an IEEE 754 double. Those below 2^-1022 count as 0.
typedef ulong clwrap_Soft;
#define SIGN 0x8000000000000000UL
#define INFINITE 0x7FF0000000000000UL
#define IS_FINITE(a) (((a) & ~SIGN) < INFINITE)
#define IS_NAN(a) (((a) & ~SIGN) > INFINITE)
#define IS_ZERO(a) (((a) & INFINITE) == 0)
#define IS_ORDINARY(a) (IS_FINITE(a) && !IS_ZERO(a))

// A finite magnitude is DIGITS * 2^EXPONENT.
#define DIGITS(a) (IS_ZERO(a) ? 0 : (a) & 0xFFFFFFFFFFFFFUL | 1UL << 52)
#define EXPONENT(a) ((int)((a) >> 52 & 0x7FF) - 1075)

// The double nearest to digits * 2^exponent. Callers set the lowest bit if they have dropped any.
static clwrap_Soft clwrap_soft_round(ulong sign, ulong digits, int exponent) {
    int shift = clz(digits), field = exponent - shift + 1086;
    ulong kept = digits << shift >> 11, dropped = digits << shift & 0x7FF;
    kept += dropped + (kept & 1) > 0x400;
    ulong size = ((ulong)(field - 1) << 52) + kept;  // the leading digit completes the field
    return sign | (digits == 0 || field <= 0 ? 0 : field >= 0x7FF ? INFINITE : size);
}

static clwrap_Soft clwrap_soft_of_ulong(ulong x) { return clwrap_soft_round(0, x, 0); }

static clwrap_Soft clwrap_soft_of_long(long x) { return clwrap_soft_round(x & SIGN, abs(x), 0); }

static clwrap_Soft clwrap_soft_of_float(float x) {
    uint field = as_uint(x) >> 23 & 0xFF;
    ulong sign = (ulong)as_uint(x) << 32 & SIGN, fraction = as_uint(x) & 0x7FFFFF;
    if (field == 0xFF) return sign | INFINITE | fraction;
    return clwrap_soft_round(sign, field ? fraction | 0x800000 : fraction, max((int)field, 1) - 150);
}

static float clwrap_soft_to_float(clwrap_Soft a) {
    int field = EXPONENT(a) + 179, shift = clamp(30 - field, 29, 63);  // a denormal keeps less
    ulong is_odd = DIGITS(a) >> shift & 1;
    uint kept = (DIGITS(a) + (1UL << (shift - 1)) - 1 + is_odd) >> shift;
    uint size = field < 0xFF ? (max(field - 1, 0) << 23) + kept : as_uint(IS_NAN(a) ? NAN : INFINITY);
    return as_float(size | (uint)((a & SIGN) >> 32));
}

// The greatest integer that is not above a, modulo 2^64.
static ulong clwrap_soft_floor(clwrap_Soft a) {
    int shift = clamp(EXPONENT(a), -63, 63);
    ulong whole = shift >= 0 ? DIGITS(a) << shift : DIGITS(a) >> -shift;
    bool has_fraction = shift < 0 && whole << -shift != DIGITS(a);
    return a & SIGN ? 0 - whole - has_fraction : whole;
}

// An integer that is ordered as the doubles are. The zeros share one, and NaN has the greatest.
static long clwrap_soft_rank(clwrap_Soft a) {
    return IS_NAN(a) ? LONG_MAX : a & SIGN ? SIGN - a : a;
}

static bool clwrap_soft_unordered(clwrap_Soft a, clwrap_Soft b) { return IS_NAN(a) || IS_NAN(b); }

// Beside a zero, an infinity or a NaN, only a number's sign matters, so a float can stand for it.
static float clwrap_soft_class(clwrap_Soft a) {
    float size = IS_ZERO(a) ? 0 : IS_FINITE(a) ? 1 : IS_NAN(a) ? NAN : INFINITY;
    return as_float(as_uint(size) | (uint)((a & SIGN) >> 32));
}

static clwrap_Soft clwrap_soft_of_class(float x) {
    return ((ulong)as_uint(x) << 32 & SIGN) | (x == 0 ? 0 : INFINITE) | (x != x);
}

static clwrap_Soft clwrap_soft_add(clwrap_Soft a, clwrap_Soft b) {
    if (!IS_FINITE(a) || !IS_FINITE(b))
        return clwrap_soft_of_class(clwrap_soft_class(a) + clwrap_soft_class(b));
    bool is_ordered = (a & ~SIGN) >= (b & ~SIGN);
    clwrap_Soft large = is_ordered ? a : b, small = is_ordered ? b : a;
    int gap = min(EXPONENT(large) - EXPONENT(small), 63);
    ulong first = DIGITS(large) << 10, second = DIGITS(small) << 10;
    second = second >> gap | (second >> gap << gap != second);
    ulong sum = (a ^ b) & SIGN ? first - second : first + second;
    return clwrap_soft_round((sum ? large : a & b) & SIGN, sum, EXPONENT(large) - 10);
}

static clwrap_Soft clwrap_soft_subtract(clwrap_Soft a, clwrap_Soft b) {
    return clwrap_soft_add(a, b ^ SIGN);
}

static clwrap_Soft clwrap_soft_multiply(clwrap_Soft a, clwrap_Soft b) {
    if (!IS_ORDINARY(a) || !IS_ORDINARY(b))
        return clwrap_soft_of_class(clwrap_soft_class(a) * clwrap_soft_class(b));
    ulong first = DIGITS(a) << 11, second = DIGITS(b) << 11;
    ulong product = mul_hi(first, second) | (first * second != 0);
    return clwrap_soft_round((a ^ b) & SIGN, product, EXPONENT(a) + EXPONENT(b) + 42);
}

// Right to 31 bits, which is enough for a result that becomes a float.
static clwrap_Soft clwrap_soft_divide(clwrap_Soft a, clwrap_Soft b) {
    if (!IS_ORDINARY(a) || !IS_ORDINARY(b))
        return clwrap_soft_of_class(clwrap_soft_class(a) / clwrap_soft_class(b));
    ulong quotient = (DIGITS(a) << 11) / (DIGITS(b) >> 21);
    return clwrap_soft_round((a ^ b) & SIGN, quotient, EXPONENT(a) - EXPONENT(b) - 32);
}

// With the sign of b, as in Python.
static clwrap_Soft clwrap_soft_remainder(clwrap_Soft a, clwrap_Soft b) {
    if (!IS_FINITE(a) || IS_NAN(b) || IS_ZERO(b)) return clwrap_soft_of_class(NAN);
    clwrap_Soft rest = a;
    if ((a & ~SIGN) >= (b & ~SIGN)) {
        ulong divisor = DIGITS(b), digits = DIGITS(a) % divisor;
        for (int gap = EXPONENT(a) - EXPONENT(b); gap > 0; gap -= 11)
            digits = (digits << min(gap, 11)) % divisor;
        rest = clwrap_soft_round(a & SIGN, digits, EXPONENT(b));
    }
    if (IS_ZERO(rest)) return b & SIGN;
    return (a ^ b) & SIGN ? clwrap_soft_add(rest, b) : rest;
}

static clwrap_Soft clwrap_soft_fmod(clwrap_Soft a, clwrap_Soft b) {
    return clwrap_soft_remainder(a, (b & ~SIGN) | (a & SIGN));
}

static float clwrap_soft_floor_divide(clwrap_Soft a, clwrap_Soft b) {
    bool is_ordinary = IS_ORDINARY(a) && IS_ORDINARY(b);
    clwrap_Soft multiple = is_ordinary ? clwrap_soft_subtract(a, clwrap_soft_remainder(a, b)) : a;
    float whole = rint(clwrap_soft_to_float(clwrap_soft_divide(multiple, b)));
    return copysign(whole, (a ^ b) & SIGN ? -1.0f : 1.0f);
}
