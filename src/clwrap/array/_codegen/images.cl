// The index from 0 to n - 1 that stands in for any i. Under CONSTANT, none does: test i yourself.
static Index source_index(Index i, Index n) {
#if defined(REFLECT)
    i = max(i, -1 - i);
    if (i >= 2 * n) i %= 2 * n;  // only windows longer than the image pay for a division
    return min(i, 2 * n - 1 - i);
#elif defined(MIRROR)
    i = max(i, -i);
    if (i > 2 * n - 2) i = n == 1 ? 0 : i % (2 * n - 2);
    return min(i, 2 * n - 2 - i);
#elif defined(WRAP)
    if (i < -n || i >= 2 * n) i %= n;
    return i < 0 ? i + n : i >= n ? i - n : i;
#else
    return clamp(i, (Index)0, n - 1);
#endif
}
