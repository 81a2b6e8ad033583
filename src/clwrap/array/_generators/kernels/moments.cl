// For the variance in one pass. A Moments has a count, one of the samples, the mean's distance from
// that sample, and the sum of squares around the mean. Since the mean is kept as a distance, a large
// one costs no accuracy. Two merge by the formula of Chan, Golub and LeVeque.
static Moments OF(merge_moments)(Moments a, Moments b) {
    T count = a.x + b.x, gap = (b.y - a.y) + (b.z - a.z), move = gap * (b.x / count);
    Moments both = (Moments)(count, a.y, a.z + move, a.w + b.w + gap * move * a.x);
    return a.x == 0 ? b : b.x == 0 ? a : both;
}
