// Samplers that take a block's number, and as many attempts as they need. They compute in T.

// Over a third of the attempts succeed, so only a NaN can use them all.
#define MOST_ATTEMPTS 256

// Above 0, and as fine near 0 as T is.
static T clwrap_fraction(ulong bits) { return ((T)bits + 0.5f) * 0x1p-64f; }
static T clwrap_coarse_fraction(uint bits) { return ((T)bits + 0.5f) * 0x1p-32f; }

// Both tails keep all their digits.
static T clwrap_exponential(ulong bits) {
    return bits >> 63 ? -log(clwrap_fraction(~bits)) : -log1p(-clwrap_fraction(bits));
}

static T clwrap_standard_exponential(ulong block, ulong seed) {
    return clwrap_exponential(clwrap_longs(philox_bits(seed, block, 0)).x);
}

// y log(y / x) - d, where y = x + d. For a small d its terms cancel, and a series takes over.
static T clwrap_deviance(T x, T y, T d) {
    T v = d / (x + y), sum = 0;
    if (fabs(v) > 0.125f) return y * log(y / x) - d;
    _Pragma("unroll") for (int k = BITS / 4 + 1; k > 1; k -= 2) sum = (sum + (T)1 / k) * v * v;
    return v * (d + 2 * y * sum);
}

// The method of Marsaglia and Tsang: "A simple method for generating gamma variables".
static T clwrap_standard_gamma(ulong block, ulong seed, T shape) {
    if (shape == 0 || !isfinite(shape)) return shape;
    T d = shape < 1 ? shape + (T)2 / 3 : shape - (T)1 / 3, c = rsqrt(d) / 3, t = 0;
    for (uint attempt = 1; attempt < MOST_ATTEMPTS; attempt++) {
        uint4 bits = philox_bits(seed, block, attempt);
        T radius = sqrt(2 * clwrap_exponential(clwrap_longs(bits).x));
        T x = radius * cospi(clwrap_coarse_fraction(bits.z)), u = clwrap_coarse_fraction(bits.w);
        t = c * x;
        if (t <= -1) continue;
        if (u < 1 - 0.0332f * x * x * x * x) break;
        if (log(u) < x * x / 2 - d * (3 * clwrap_deviance(1 + t, 1, -t) + t * t * (3 + t))) break;
    }
    // With a large shape, 1 + t would lose most of t.
    T value = t < -0.25f ? d * (1 + t) * (1 + t) * (1 + t) : d + d * t * (3 + t * (3 + t));
    return shape < 1 ? value * exp(-clwrap_standard_exponential(block, seed) / shape) : value;
}

// A count with a small mean: the arrivals until `end`. A trial's arrival takes whole steps of time.
// Unlike an inversion, this loses none of the tails to a float's rounding.
static long clwrap_small_count(ulong block, ulong seed, T rate, T end, bool is_in_steps) {
    T now = 0;
    for (uint attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        ulong2 bits = clwrap_longs(philox_bits(seed, block, attempt));
        _Pragma("unroll") for (int k = 0; k < 2; k++) {
            T gap = clwrap_exponential(k ? bits.y : bits.x) / rate;
            now += is_in_steps ? ceil(gap) : gap;
            if (!(now <= end)) return 2 * attempt + k;
        }
    }
    return 0;
}

// What Stirling's formula lacks of log(gamma(x)).
static T clwrap_stirling_error(T x) {
    if (x < 12) return lgamma(x) - (x - 0.5f) * log(x) + x - log(2 * M(PI)) / 2;
    T r = 1 / x, s = r * r;
    return r * ((T)1 / 12 - s * ((T)1 / 360 - s * ((T)1 / 1260 - s * ((T)1 / 1680 - s / 1188))));
}

// log((m + d)! / m! / (m + 1)^d), which is small where the factorials are huge.
static T clwrap_factorial_excess(long m, long d) {
    T x = (T)m + 1, y = (T)(m + d) + 1;
    T correction = clwrap_stirling_error(y) - clwrap_stirling_error(x);
    return clwrap_deviance(x, y, d) - log(y / x) / 2 + correction;
}

// A count with a large mean, which is Poisson's if p is 0. `part` is what the mode was rounded down
// by. Candidates are integers, and floats see only their distance from the mode, so that a float is
// enough for any mean.
//
// The envelope is a staircase on each side of the mode: three steps at its height, and then each at
// half of the last. Both distributions are log-concave, and stay under it with steps of this width.
static long clwrap_large_count(ulong block, ulong seed, long mode, T part, T p, long most) {
    T variance = ((T)mode + 1) * (1 - p), slope = log1p((part + p - 1) / variance);
    ulong width = ceil(0.42f * sqrt(variance) + 0.3f);
    for (uint attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint4 bits = philox_bits(seed, block, attempt);
        uint step = bits.x & 3, halvings = step < 3 ? 0 : 1 + clz(bits.x | 7);
        long d = (min(step, 2u) + halvings) * width + mul_hi(clwrap_longs(bits).y, width);
        if (bits.x & 4) d = -1 - d;
        if (d < -mode || d > most - mode) continue;
        T log_mass = d * slope - clwrap_factorial_excess(mode, d);
        if (p > 0) log_mass -= clwrap_factorial_excess(most - mode, -d);
        if (log(clwrap_coarse_fraction(bits.y)) < log_mass + halvings * M(LN2)) return mode + d;
    }
    return mode;
}

// Counts take their real parameter as a double's bits, on any device. It is DIGITS / 2^SHIFT.
#define DIGITS(bits) ((bits) << 1 >> 53 ? (bits) << 11 | 1UL << 63 : 0)
#define SHIFT(bits) (1086 - (int)((bits) << 1 >> 53))
#define LEAST_LARGE_MEAN 10

static long clwrap_poisson(ulong block, ulong seed, ulong lam) {
    ulong digits = DIGITS(lam);
    int shift = SHIFT(lam);
    T mean = ldexp((T)digits, -shift);
    if (mean < LEAST_LARGE_MEAN) return clwrap_small_count(block, seed, mean, 1, false);
    T part = clwrap_fraction(digits << (64 - shift));
    return clwrap_large_count(block, seed, digits >> shift, part, 0, LONG_MAX);
}

static long clwrap_binomial(ulong block, ulong seed, long n, ulong chance) {
    ulong digits = DIGITS(chance);
    int shift = SHIFT(chance);
    if (shift < 64) return n;
    bool counts_failures = shift == 64;  // from p = 1/2 on, where 1 - p is exact
    if (counts_failures) digits = -digits;
    T p = ldexp((T)digits, -shift);
    long count;
    if (n * p < LEAST_LARGE_MEAN) {
        count = clwrap_small_count(block, seed, fabs(log1p(-p)), n, true);
    } else {  // the mode is (n + 1) p, a product of 128 bits
        ulong high = mul_hi((ulong)n + 1, digits), low = ((ulong)n + 1) * digits;
        ulong mode = high >> (shift - 64), rest = high - (mode << (shift - 64));
        T part = ldexp(rest + clwrap_fraction(low), 64 - shift);
        count = clwrap_large_count(block, seed, mode, part, p, n);
    }
    return counts_failures ? n - count : count;
}
