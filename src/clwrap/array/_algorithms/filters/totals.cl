// What the filters share. `Values` has LANES numbers.
//
// SciPy truncates a sum of doubles to make an integer, so the last bit can decide. For such a result
// (IS_TRUNCATED), the taps are listed in its order. With a PAIRING of 1 or -1, the first is the centre,
// and each other one is added to its opposite, or has it subtracted.
#if IS_TRUNCATED
#define IN_ORDER _Pragma("clang loop vectorize(disable)")  // Intel's compiler would regroup the sum
#else
#define IN_ORDER
#endif

#if IS_LOGICAL && defined(RUN)
// One false element decides a minimum of bools, and one true element a maximum.
static bool are_decided(const Values *totals) {
    Values differences = 0;
    UNROLLED for (int j = 0; j < RUN; j++) differences |= totals[j] ^ (Value)!IDENTITY;
#if LANES == 1
    return !differences;
#else
    return all(differences == (Value)0);
#endif
}
#endif

static void store_total(Values total, int taps, global Target *at) {
#if IS_MEAN
    // One correction rounds the quotient properly. A division's branches would part a GPU's stores.
    Values count = taps, share = 1 / count, mean = total * share;
    total = isfinite(mean) ? fma(fma(-mean, count, total), share, mean) : mean;
#elif IS_SNAPPED
    // Without doubles, a sum within its likely error of a whole number counts as that number. So a
    // flat region stays flat.
    Values error = (sqrt((float)taps) + 2) * 0x1p-24f * fabs(total);
    total = fabs(total - rint(total)) <= error ? rint(total) : total;
#endif
    STORE(at, total)
}

