// Products of floats that carry an exponent of their own, so that no partial product leaves the
// range. A Scaled stands for mantissa * RADIX^exponent. Its mantissa is 0, infinite, NaN, or within
// a factor of BOUND from 1, so that two can be multiplied.
#if BITS == 32
#define RADIX 0x1p64f
#define BOUND 0x1p32f
#else
#define RADIX 0x1p512
#define BOUND 0x1p256
#endif

static Scaled OF(rescaled)(Scaled a) {
    T mantissa = a.mantissa, magnitude = mantissa < 0 ? -mantissa : mantissa;
    Exponent exponent = a.exponent;
    if ((magnitude > BOUND) | (magnitude < 1 / BOUND)) {
        mantissa *= magnitude > BOUND ? 1 / RADIX : RADIX;
        exponent += magnitude > BOUND ? 1 : -1;
    }
    return (Scaled){mantissa, exponent};
}

// Two shifts reach any float.
static Scaled OF(scaled)(T x) { return OF(rescaled)(OF(rescaled)((Scaled){x, 0})); }

// Three shifts take any mantissa out of range.
static T OF(unscaled)(T mantissa, Exponent exponent) {
    if (exponent == 0) return mantissa;
    T factor = exponent < 0 ? 1 / RADIX : RADIX;
    Exponent shifts = exponent < 0 ? -exponent : exponent;
    mantissa *= factor;
    if (shifts > 1) mantissa *= factor;
    if (shifts > 2) mantissa *= factor;
    return mantissa;
}

static Scaled OF(scaled_times)(Scaled a, Scaled b) {
    return OF(rescaled)((Scaled){a.mantissa * b.mantissa, a.exponent + b.exponent});
}

static T OF(scaled_value)(Scaled a) { return OF(unscaled)(a.mantissa, a.exponent); }
