// From a coordinate to the samples around it. Which sample is nearest, and whether a point is in the
// image, can hang on the last bit. So coordinates are doubles, emulated if need be, and each step
// rounds as SciPy's does.
#pragma OPENCL FP_CONTRACT OFF

#if HAS_DOUBLES
typedef double Coordinate;
#define FROM_BITS(bits) as_double(bits)
#define FROM_INTEGER(i) ((double)(i))
#define FROM_FLOAT(x) ((double)(x))
#define TO_REAL(c) ((Real)(c))
#define FLOOR(c) floor(c)
#define PLUS(a, b) ((a) + (b))
#define MINUS(a, b) ((a) - (b))
#define TIMES(a, b) ((a) * (b))
#define AT_MOST(a, b) ((a) <= (b))
#else
typedef clwrap_Soft Coordinate;
#define FROM_BITS(bits) as_ulong(bits)
#define FROM_INTEGER(i) clwrap_soft_of_long(sizeof(i) == 8 ? (i) : CLWRAP_WIDEN(i))
#define FROM_FLOAT(x) clwrap_soft_of_float(x)
#define TO_REAL(c) clwrap_soft_to_float(c)
#define FLOOR(c) ((long)clwrap_soft_floor(c))
#define PLUS(a, b) clwrap_soft_add(a, b)
#define MINUS(a, b) clwrap_soft_subtract(a, b)
#define TIMES(a, b) clwrap_soft_multiply(a, b)
#define AT_MOST(a, b) (!clwrap_soft_unordered(a, b) && clwrap_soft_rank(a) <= clwrap_soft_rank(b))
#endif

#define TAPS (ORDER + 1)

// Brings a coordinate that is not from 0 to length - 1 near the image. Returns false if it has no
// place there. What is left over is for the boundary rule of the single samples.
static bool bring_near(Coordinate *c, index_t length) {
    bool is_before = AT_MOST(*c, FROM_INTEGER(0));
#if MODE_CONSTANT
    return false;
#elif MODE_NEAREST || MODE_GRID_CONSTANT
    Coordinate low = FROM_INTEGER(-TAPS), high = FROM_INTEGER(length + TAPS);
    if (AT_MOST(*c, low)) *c = low;
    if (AT_MOST(high, *c)) *c = high;
    return AT_MOST(low, *c);  // unless it is NaN
#else
    Coordinate distance = is_before ? MINUS(FROM_INTEGER(0), *c) : *c;
    if (!AT_MOST(distance, FROM_FLOAT(0x1p62f))) return false;
    long whole = FLOOR(distance), span = MODE_MIRROR || MODE_WRAP ? length - 1 : length;
    long period = max(MODE_MIRROR || MODE_REFLECT ? 2 * span : span, 1L);
    Coordinate rest = PLUS(FROM_INTEGER(whole % period), MINUS(distance, FROM_INTEGER(whole)));
    Coordinate back = MINUS(FROM_INTEGER(period), rest), one = FROM_INTEGER(1);
#if MODE_MIRROR
    *c = AT_MOST(FROM_INTEGER(length - is_before), rest) ? back : rest;
#elif MODE_REFLECT
    if (is_before) *c = AT_MOST(rest, FROM_INTEGER(length)) ? MINUS(rest, one) : back;
    else *c = AT_MOST(FROM_INTEGER(length), rest) ? MINUS(back, one) : rest;
#else
    *c = is_before ? back : rest;
#endif
    return true;
#endif
}

// The B-spline's values at the taps, by the recurrence of Cox and de Boor. t is from 0 to 1.
static void spline_weights(Real t, Real *weights) {
    weights[0] = 1;
    UNROLLED for (int degree = 1; degree <= ORDER; degree++) {
        Real rising = 0;
        UNROLLED for (int k = 0; k < degree; k++) {
            Real share = weights[k] * ((Real)1 / degree), falling = (k + 1 - t) * share;
            Real next = weights[k] - falling;
            weights[k] = rising + falling;
            rising = next;
        }
        weights[degree] = rising;
    }
}

// Finds the first of a coordinate's samples on one axis, and their weights. Returns false if it has
// none.
static bool find_taps(Coordinate c, index_t length, index_t *first, Real *weights) {
    if (MARGIN) c = PLUS(c, FROM_INTEGER(MARGIN));
    bool is_inside = AT_MOST(FROM_INTEGER(0), c) && AT_MOST(c, FROM_INTEGER(length - 1));
    if (!is_inside && !bring_near(&c, length)) return false;
    if (ORDER % 2 == 0) c = PLUS(c, FROM_FLOAT(0.5f));
    index_t whole = FLOOR(c);
    *first = whole - ORDER / 2;
    spline_weights(TO_REAL(MINUS(c, FROM_INTEGER(whole))), weights);
    return true;
}

// The same for a float. Inside the image, it needs no doubles to be exact.
static bool find_taps_of_float(float x, index_t length, index_t *first, Real *weights) {
    if (!(x >= 0 && x <= min(length - 1 - MARGIN, (index_t)1 << 24)))
        return find_taps(FROM_FLOAT(x), length, first, weights);
    float whole = floor(x), fraction = x - whole;
    bool is_rounded_up = ORDER % 2 == 0 && fraction >= 0.5f;
    *first = (int)whole + is_rounded_up + MARGIN - ORDER / 2;
    spline_weights((Real)fraction + (ORDER % 2 ? 0 : is_rounded_up ? -0.5f : 0.5f), weights);
    return true;
}
