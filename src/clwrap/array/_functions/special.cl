// The regularised incomplete gamma and beta functions, behind most statistical tests. The formulas
// are 8.7.1, 8.9.2 and 8.17.22 of the NIST Digital Library of Mathematical Functions. They take
// about sqrt(a) terms. A parameter so large that they do not converge gives NaN.
#define MOST_TERMS 100000
#define EPSILON (T)(BITS == 32 ? 0x1p-23f : 0x1p-52f)

// One step of Lentz's method for a continued fraction. Returns the factor for its value.
static T OF(lentz)(T numerator, T denominator, T *c, T *d) {
    *c = denominator + numerator / *c, *d = denominator + numerator * *d;
    *c = *c == 0 ? 0x1p-100f : *c, *d = 1 / (*d == 0 ? 0x1p-100f : *d);
    return *c * *d;
}

static T OF(incomplete_gamma)(T a, T x, bool upper) {
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a)))) return NAN;
    if (x == 0 || isinf(a)) return upper;
    if (a == 0 || isinf(x)) return !upper;
    bool is_series = x < a + 1;
    T value = is_series ? 1 / a : x + 1 - a, c = value, d = 0;
    for (int n = 1; n < MOST_TERMS; n++) {
        T before = value;
        if (is_series) value += c *= x / (a + n);
        else value *= OF(lentz)(n * (a - n), x + 2 * n + 1 - a, &c, &d);
        if (fabs(value - before) <= EPSILON * value) {
            T tail = exp(a * log(x) - x - lgamma(a)) * (is_series ? value : 1 / value);
            return is_series == upper ? 1 - tail : tail;
        }
    }
    return NAN;
}

static T OF(incomplete_beta)(T a, T b, T x) {
    if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || isinf(a)))) return NAN;
    if (x == 0 || x == 1) return x;
    if (a == 0 || isinf(b)) return 1;
    if (b == 0 || isinf(a)) return 0;
    T scale = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x));
    // The fraction converges quickly only below the mean.
    bool is_mirrored = x * (a + b + 2) > a + 1;
    T p = is_mirrored ? b : a, q = is_mirrored ? a : b, y = is_mirrored ? 1 - x : x;
    T value = 1, c = 1, d = 0;
    for (int m = 0; m < MOST_TERMS; m++) {
        T before = value, k = p + 2 * m;
        value *= OF(lentz)(-(p + m) * (p + q + m) * y / (k * (k + 1)), 1, &c, &d);
        value *= OF(lentz)((m + 1) * (q - m - 1) * y / ((k + 1) * (k + 2)), 1, &c, &d);
        if (fabs(value - before) <= EPSILON * fabs(value))
            return is_mirrored ? 1 - scale / (p * value) : scale / (p * value);
    }
    return NAN;
}
