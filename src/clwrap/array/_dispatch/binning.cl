// Which bin a value is in, or -1. A bin has its lower edge, and the last has its upper one too.

#ifdef Wide
// An edge of equal bins, rounded as `linspace` does: a fused product and sum would round only once.
static T OF(edge)(int index, Wide first, Wide step) {
    return (T)(fma((Wide)index, step, (Wide)0) + first);
}

// `margin` is the most, in bins, by which rounding can have moved the value or an edge.
static int OF(equal_bin)(T x, int count, Wide first, Wide step, T last, T scale, T margin) {
    if (!(x >= (T)first && x <= last)) return -1;
    T position = (x - (T)first) * scale;
    int bin = min(convert_int_sat(position), count - 1);
    T fraction = position - bin;
    if (fraction < margin || fraction > 1 - margin) {
        while (x < OF(edge)(bin, first, step)) bin--;
        while (bin < count - 1 && x >= OF(edge)(bin + 1, first, step)) bin++;
    }
    return bin;
}
#else
// Each round keeps one of WAYS parts of the bins. No branch depends on the value.
static int OF(searched_bin)(global const T *edges, uint count, T x) {
    uint bin = 0;
    for (uint step = count; step > 1;) {
        step = (step + WAYS - 1) / WAYS;
        uint passed = 0;
        _Pragma("unroll") for (uint k = 1; k < WAYS; k++) {
            passed += x >= edges[min(bin + k * step, count)];
        }
        bin += passed * step;
    }
    // NaN sorts last, so an edge that is NaN leaves the bin before it open.
    return x >= edges[0] && !(x > edges[count]) ? (int)min(bin, count - 1) : -1;
}
#endif
