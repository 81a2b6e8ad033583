// Sums of floats whose partial totals may overflow. Beside the plain sum goes that of the elements
// over 2^64, which stays in range. It loses the smallest numbers, so it is only the fallback.
static Sum OF(term)(T x) { return (Sum){x, x * 0x1p-64f}; }

static Sum OF(plus)(Sum a, Sum b) { return (Sum){a.plain + b.plain, a.shrunk + b.shrunk}; }

// Each part of a complex number chooses for itself.
static T OF(sum)(Sum sum) { return isfinite(sum.plain) ? sum.plain : sum.shrunk * 0x1p64f; }

static Real OF(mean_of_part)(Real plain, Real shrunk, Real count) {
    return isfinite(plain) ? CLWRAP_DIVIDE(plain, count) : CLWRAP_DIVIDE(shrunk, count) * 0x1p64f;
}

static T OF(mean)(Sum sum, Real count) {
#if IS_REAL
    return OF(mean_of_part)(sum.plain, sum.shrunk, count);
#else
    Real real = OF(mean_of_part)(sum.plain.x, sum.shrunk.x, count);
    return (T)(real, OF(mean_of_part)(sum.plain.y, sum.shrunk.y, count));
#endif
}
