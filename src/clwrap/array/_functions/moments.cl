// For the variance in one pass. A Moments has one of the samples, their count, the mean's offset
// from that sample, and the sum of squares around the mean. Since the mean is kept as an offset, a
// large one costs no accuracy. Two merge by the formula of Chan, Golub and LeVeque.

#if IS_INTEGER
// Integers are subtracted before they are rounded. In this unit their squares fit in a float.
#define UNIT 0x1p32f
static Real OF(distance)(T from, T to) {
    Real length = (Real)((ulong)max(from, to) - (ulong)min(from, to)) * (1 / UNIT);
    return to < from ? -length : length;
}
#else
#define UNIT 1
static Real OF(distance)(T from, T to) { return to - from; }
#endif

// The distance is NaN for a sample that is not finite.
static Moments OF(moments)(T x, bool is_included) {
    return (Moments){x, is_included, 0, is_included ? OF(distance)(x, x) : 0};
}

static Moments OF(merge_moments)(Moments a, Moments b) {
    Real count = a.count + b.count;
    Real gap = OF(distance)(a.sample, b.sample) + (b.offset - a.offset);
    bool has_a = a.count != 0, has_both = has_a & (b.count != 0);
    Real move = gap * CLWRAP_DIVIDE(b.count, count);
    Moments both = {
        has_a ? a.sample : b.sample,
        count,
        a.offset + (has_both ? move : b.offset),
        a.squares + b.squares + (has_both ? gap * move * a.count : 0),
    };
    return both;
}

static Real OF(freedom)(Moments all, Real correction) {
    return all.count > 0 && all.count > correction ? all.count - correction : NAN;
}

static Real OF(var)(Moments all, Real divisor) {
    return CLWRAP_DIVIDE(all.squares, divisor) * UNIT * UNIT;
}

static Real OF(std)(Moments all, Real divisor) {
    return sqrt(CLWRAP_DIVIDE(all.squares, divisor)) * UNIT;
}
