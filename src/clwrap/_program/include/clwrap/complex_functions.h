// The body of complex.h, which includes it once for each precision.
// The inverse functions and tanh use the formulas of W. Kahan, "Branch Cuts for Complex Elementary
// Functions" (1987).

#ifdef CLWRAP_SINGLE
#define CLWRAP_R float
#define CLWRAP_C float2
#define CLWRAP_F(name) name##f
#define CLWRAP_M(name) M_##name##_F
#define CLWRAP_LIMIT(name) FLT_##name
#else
#define CLWRAP_R double
#define CLWRAP_C double2
#define CLWRAP_F(name) name
#define CLWRAP_M(name) M_##name
#define CLWRAP_LIMIT(name) DBL_##name
#endif

#define CLWRAP_UNARY(name) static inline CLWRAP_C CLWRAP_F(name)(CLWRAP_C z)
#define CLWRAP_BINARY(name) static inline CLWRAP_C CLWRAP_F(name)(CLWRAP_C z, CLWRAP_C w)
#define CLWRAP_ZERO(like) copysign((CLWRAP_R)0, like)
// So large that 1 vanishes beside it. An infinity is, even beside a NaN.
#define CLWRAP_IS_HUGE(z) (fmax(fabs(z.x), fabs(z.y)) > 1 / CLWRAP_LIMIT(EPSILON))

static inline CLWRAP_R CLWRAP_F(creal)(CLWRAP_C z) { return z.x; }
static inline CLWRAP_R CLWRAP_F(cimag)(CLWRAP_C z) { return z.y; }
static inline CLWRAP_R CLWRAP_F(cabs)(CLWRAP_C z) { return hypot(z.x, z.y); }
static inline CLWRAP_R CLWRAP_F(carg)(CLWRAP_C z) { return atan2(z.y, z.x); }

CLWRAP_UNARY(conj) { return (CLWRAP_C)(z.x, -z.y); }

CLWRAP_BINARY(cmul) { return (CLWRAP_C)(z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x); }

// Smith's method, which squares nothing that could overflow.
CLWRAP_BINARY(cdiv) {
    if (w.x == 0 && w.y == 0) return z * INFINITY;
    // The sums below could overflow, or lose bits among the denormals.
    CLWRAP_R size = fmax(fmax(fabs(z.x), fabs(z.y)), fmax(fabs(w.x), fabs(w.y)));
    CLWRAP_R scale = size > CLWRAP_LIMIT(MAX) / 2 ? 0.5f : size < 0x1p-60f ? 0x1p60f : 1;
    z *= scale, w *= scale;
    bool is_flat = fabs(w.x) >= fabs(w.y);
    CLWRAP_R large = is_flat ? w.x : w.y, small = is_flat ? w.y : w.x;
    CLWRAP_R ratio = CLWRAP_DIVIDE(small, large), divisor = large + small * ratio;
    CLWRAP_C sum = is_flat ? (CLWRAP_C)(z.x + z.y * ratio, z.y - z.x * ratio)
                           : (CLWRAP_C)(z.x * ratio + z.y, z.y * ratio - z.x);
    return (CLWRAP_C)(CLWRAP_DIVIDE(sum.x, divisor), CLWRAP_DIVIDE(sum.y, divisor));
}

CLWRAP_UNARY(csqrt) {
    if (isinf(z.y)) return (CLWRAP_C)(INFINITY, z.y);
    if (z.x == 0 && z.y == 0) return (CLWRAP_C)(0, z.y);
    // Scaling by an even power of two keeps the sum from overflowing, or from losing bits.
    CLWRAP_R size = fmax(fabs(z.x), fabs(z.y));
    CLWRAP_R scale = size > 1 ? 0.5f : 0x1p32f;
    CLWRAP_C w = z * (scale * scale);
    CLWRAP_R root = sqrt((fabs(w.x) + hypot(w.x, w.y)) / 2) / scale;
    CLWRAP_R other = CLWRAP_DIVIDE(z.y, 2 * root);
    return z.x >= 0 ? (CLWRAP_C)(root, other) : (CLWRAP_C)(fabs(other), copysign(root, z.y));
}

// `factor * exp(z)`, which can be finite where exp(z.x) is not.
static inline CLWRAP_C CLWRAP_F(clwrap_scaled_exp)(CLWRAP_C z, CLWRAP_R factor) {
    if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? (CLWRAP_C)(0) : (CLWRAP_C)(z.x, NAN);
    CLWRAP_C turn = (CLWRAP_C)(cos(z.y), sin(z.y));
    CLWRAP_R size = exp(z.x), root = exp(z.x / 2);
    return isinf(size) ? turn * root * (root * factor) : turn * (size * factor);
}

CLWRAP_UNARY(cexp) {
    return z.y == 0 ? (CLWRAP_C)(exp(z.x), z.y) : CLWRAP_F(clwrap_scaled_exp)(z, 1);
}

CLWRAP_UNARY(cexpm1) {
    if (z.x == 0 && z.y == 0) return (CLWRAP_C)(0, z.y);
    if (!(fabs(z.x) < 1)) return CLWRAP_F(cexp)(z) - (CLWRAP_C)(1, 0);
    CLWRAP_R sine = sin(z.y / 2);
    return (CLWRAP_C)(expm1(z.x) * cos(z.y) - 2 * sine * sine, exp(z.x) * sin(z.y));
}

CLWRAP_UNARY(clog) {
    CLWRAP_R large = fmax(fabs(z.x), fabs(z.y)), small = fmin(fabs(z.x), fabs(z.y));
    // Scaling keeps the magnitude from overflowing, or from losing bits as a denormal.
    bool is_huge = large > CLWRAP_LIMIT(MAX) / 2, is_tiny = large < CLWRAP_LIMIT(MIN);
    CLWRAP_R scale = is_huge ? 0.5f : is_tiny ? 0x1p60f : 1;
    CLWRAP_R correction = (is_huge ? 1 : is_tiny ? -60 : 0) * CLWRAP_M(LN2);
    CLWRAP_R size = hypot(z.x * scale, z.y * scale), angle = atan2(z.y, z.x);
    if (!(size > 0.75f && size < 1.5f)) return (CLWRAP_C)(log(size) + correction, angle);
    return (CLWRAP_C)(log1p((large - 1) * (large + 1) + small * small) / 2, angle);
}

CLWRAP_UNARY(clog1p) {
    if (!(fabs(z.x) < 0.5f && fabs(z.y) < 0.5f)) return CLWRAP_F(clog)((CLWRAP_C)(1 + z.x, z.y));
    return (CLWRAP_C)(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, atan2(z.y, 1 + z.x));
}

CLWRAP_BINARY(cpow) {
    CLWRAP_C one = (CLWRAP_C)(1, 0), power = one;
    if (w.x == 0 && w.y == 0) return one;
    if (z.x == 0 && z.y == 0) return (CLWRAP_C)(w.x > 0 ? 0 : NAN);
    if (w.y != 0 || w.x != rint(w.x) || !(fabs(w.x) < 100))
        return CLWRAP_F(cexp)(CLWRAP_F(cmul)(w, CLWRAP_F(clog)(z)));
    // Small whole powers are exact where they can be.
    for (int bits = (int)fabs(w.x); bits; bits >>= 1, z = CLWRAP_F(cmul)(z, z))
        if (bits & 1) power = CLWRAP_F(cmul)(power, z);
    return w.x < 0 ? CLWRAP_F(cdiv)(one, power) : power;
}

// Past 20, cosh and sinh are half of exp in either precision.
CLWRAP_UNARY(ccosh) {
    if (z.y == 0) return (CLWRAP_C)(cosh(z.x), CLWRAP_ZERO(z.x) * z.y);
    if (z.x == 0) return (CLWRAP_C)(cos(z.y), isfinite(z.y) ? z.x * sin(z.y) : 0);
    if (fabs(z.x) > 20) return CLWRAP_F(clwrap_scaled_exp)(z.x < 0 ? -z : z, 0.5f);
    return (CLWRAP_C)(cosh(z.x) * cos(z.y), sinh(z.x) * sin(z.y));
}

CLWRAP_UNARY(csinh) {
    if (z.y == 0) return (CLWRAP_C)(sinh(z.x), z.y);
    if (z.x == 0) return (CLWRAP_C)(isfinite(z.y) ? z.x * cos(z.y) : z.x, sin(z.y));
    if (fabs(z.x) > 20)
        return CLWRAP_F(clwrap_scaled_exp)(z.x < 0 ? -z : z, z.x < 0 ? -0.5f : 0.5f);
    return (CLWRAP_C)(sinh(z.x) * cos(z.y), cosh(z.x) * sin(z.y));
}

CLWRAP_UNARY(ctanh) {
    if (z.y == 0 || isinf(z.x)) return (CLWRAP_C)(CLWRAP_TANH(z.x), CLWRAP_ZERO(z.y));
    CLWRAP_R t = tan(z.y), secant2 = 1 + t * t;
    if (z.x == 0) return (CLWRAP_C)(z.x, t);
    if (fabs(z.x) > 20 && t == t)
        return (CLWRAP_C)(z.x < 0 ? -1 : 1, 4 * t / secant2 * exp(-2 * fabs(z.x)));
    CLWRAP_R s = sinh(z.x);
    return (CLWRAP_C)(secant2 * s * sqrt(1 + s * s), t) / (1 + secant2 * s * s);
}

// Swapping the parts is `i * conj(z)`, which turns an odd function into its hyperbolic twin.
CLWRAP_UNARY(csin) { return CLWRAP_F(csinh)(z.yx).yx; }
CLWRAP_UNARY(ctan) { return CLWRAP_F(ctanh)(z.yx).yx; }
CLWRAP_UNARY(ccos) { return CLWRAP_F(ccosh)((CLWRAP_C)(-z.y, z.x)); }

CLWRAP_UNARY(casin) {
    if (z.x == 0) return (CLWRAP_C)(z.x, asinh(z.y));
    if (CLWRAP_IS_HUGE(z))
        return (CLWRAP_C)(atan2(z.x, fabs(z.y)), copysign(CLWRAP_F(clog)(z).x + CLWRAP_M(LN2), z.y));
    CLWRAP_C minus = CLWRAP_F(csqrt)((CLWRAP_C)(1 - z.x, -z.y));
    CLWRAP_C plus = CLWRAP_F(csqrt)((CLWRAP_C)(1 + z.x, z.y));
    return (CLWRAP_C)(atan2(z.x, minus.x * plus.x - minus.y * plus.y),
                      asinh(minus.x * plus.y - minus.y * plus.x));
}

CLWRAP_UNARY(cacos) {
    if (z.x == 0) return (CLWRAP_C)(CLWRAP_M(PI_2), -asinh(z.y));
    if (CLWRAP_IS_HUGE(z))
        return (CLWRAP_C)(atan2(fabs(z.y), z.x), copysign(CLWRAP_F(clog)(z).x + CLWRAP_M(LN2), -z.y));
    CLWRAP_C minus = CLWRAP_F(csqrt)((CLWRAP_C)(1 - z.x, -z.y));
    CLWRAP_C plus = CLWRAP_F(csqrt)((CLWRAP_C)(1 + z.x, z.y));
    return (CLWRAP_C)(2 * atan2(minus.x, plus.x), asinh(plus.x * minus.y - plus.y * minus.x));
}

CLWRAP_UNARY(catanh) {
    if (z.x == 0) return (CLWRAP_C)(z.x, atan(z.y));
    if (z.x != z.x && !isinf(z.y)) return z.xx;
    if (CLWRAP_IS_HUGE(z)) {
        CLWRAP_R size = hypot(z.x, z.y);
        return (CLWRAP_C)(isinf(size) ? CLWRAP_ZERO(z.x) : z.x / size / size,
                          z.y != z.y ? z.y : copysign(CLWRAP_M(PI_2), z.y));
    }
    CLWRAP_R x = fabs(z.x), gap = 1 - x, y2 = z.y * z.y;
    CLWRAP_R size = gap == 0 && y2 < 1 ? (log(4 + y2) - 2 * log(fabs(z.y))) / 4
                                       : log1p(4 * x / (gap * gap + y2)) / 4;
    return (CLWRAP_C)(copysign(size, z.x), atan2(2 * z.y, gap * (1 + x) - y2) / 2);
}

CLWRAP_UNARY(casinh) { return CLWRAP_F(casin)(z.yx).yx; }
CLWRAP_UNARY(catan) { return CLWRAP_F(catanh)(z.yx).yx; }

CLWRAP_UNARY(cacosh) {
    CLWRAP_C w = CLWRAP_F(cacos)(z);
    return (CLWRAP_C)(fabs(w.y), copysign(w.x, z.y));
}

#undef CLWRAP_R
#undef CLWRAP_C
#undef CLWRAP_F
#undef CLWRAP_M
#undef CLWRAP_LIMIT
#undef CLWRAP_UNARY
#undef CLWRAP_BINARY
#undef CLWRAP_ZERO
#undef CLWRAP_IS_HUGE
