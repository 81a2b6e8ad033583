// The Euclidean norm in one pass, after Blue. Beside the plain sum of squares go those of the
// elements made much smaller and much larger, for when the plain one has left the range.
#if BITS == 32
#define SHRINK 0x1p-80f
#define GROW 0x1p100f
#define LEAST_PLAIN 0x1p-80f
#else
#define SHRINK 0x1p-600
#define GROW 0x1p600
#define LEAST_PLAIN 0x1p-800
#endif

static Squares OF(squares)(T x) {
    T shrunk = x * SHRINK, grown = x * GROW;
    return (Squares){x * x, shrunk * shrunk, grown * grown};
}

static Squares OF(add_squares)(Squares a, Squares b) {
    return (Squares){a.plain + b.plain, a.shrunk + b.shrunk, a.grown + b.grown};
}

static T OF(root_of_squares)(Squares sum) {
    if (isinf(sum.plain)) return sqrt(sum.shrunk) * (1 / SHRINK);
    return sum.plain < LEAST_PLAIN ? sqrt(sum.grown) * (1 / GROW) : sqrt(sum.plain);
}
