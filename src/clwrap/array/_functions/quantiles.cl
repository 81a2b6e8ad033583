// Order statistics of a sorted line, whose NaNs are at its end. AT reads an element as a T.

// How many elements take part: none, if there is a NaN that may not be skipped.
static long OF(count)(global const Stored *line, long length) {
    if (length == 0 || !IS_NAN(AT(length - 1))) return length;
    long count = 0;
    for (long end = SKIPS_NAN ? length : 0; count < end;) {
        long middle = (count + end) >> 1;
        if (IS_NAN(AT(middle))) end = middle;
        else count = middle + 1;
    }
    return count;
}

#if IS_MEDIAN
static Result OF(median)(global const Stored *line, long length) {
    long count = OF(count)(line, length);
    if (count == 0) return NAN;
    T a = AT((count - 1) >> 1), b = AT(count >> 1);
#if IS_INTEGER
    return (Result)((a >> 1) + (b >> 1) + (a & b & 1)) + (Result)((a ^ b) & 1) * 0.5f;
#else
    return isfinite(a + b) ? (a + b) * 0.5f : a * 0.5f + b * 0.5f;
#endif
}
#else
// The place `(count + stretch) * q + shift` is found in doubles on every device, and rounded after
// each step, since some methods jump where it is whole.
static Result OF(quantile)(global const Stored *line, long length, clwrap_Soft q,
                           clwrap_Soft stretch, clwrap_Soft shift) {
    long count = OF(count)(line, length);
    if (count == 0) return NOTHING;
    clwrap_Soft span = clwrap_soft_add(clwrap_soft_of_long(count), stretch);
    clwrap_Soft place = clwrap_soft_add(clwrap_soft_multiply(span, q), shift);
    long low = clwrap_soft_floor(place);
    clwrap_Soft fraction = clwrap_soft_subtract(place, clwrap_soft_of_long(low));
    bool is_between = clwrap_soft_rank(fraction) > 0, is_odd = low & 1;
    T a = AT(clamp(low, 0L, count - 1)), b = AT(clamp(low + 1, 0L, count - 1));
#if PICKS
    return WEIGHT ? b : a;
#else
    Result weight = WEIGHT;
#if IS_INTEGER
    Result gap = (ulong)b - (ulong)a;
#else
    Result gap = b - a;
#endif
    // Starting from the nearer element keeps the result between the two.
    return weight < 0.5f ? a + gap * weight : b - gap * (1 - weight);
#endif
}
#endif
