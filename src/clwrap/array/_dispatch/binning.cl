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
// It takes the same steps for every value, so that a GPU's work items stay together.
static int OF(searched_bin)(global const T *edges, int count, T x) {
    int bin = 0;
    for (int left = count; left > 1; left -= left >> 1) {
        bin += x >= edges[bin + (left >> 1)] ? left >> 1 : 0;
    }
    // NaN sorts last, so an edge that is NaN leaves the bin before it open.
    return x >= edges[0] && !(x > edges[count]) ? bin : -1;
}
#endif
