// The start of every generated kernel. It writes these operations as macros, since some drivers get
// them wrong. The conditions are those of _driver/quirks.py.

#if CLWRAP_REFUSES_PARTLY_INLINED_STRUCTS
#define static static __attribute__((always_inline))
#endif

// CLWRAP_DIVIDE(a, b) is a / b, of two floats or two doubles.
#if CLWRAP_DIVIDES_BY_RECIPROCAL
static float clwrap_corrected_quotient(float a, float b) {
    // Without the exponents, neither the reciprocal nor the residual can overflow or underflow.
    int above, below;
    float x = frexp(a, &above), y = frexp(b, &below);
    float reciprocal = 1 / y, quotient = x * reciprocal;
    if (!isnormal(quotient)) return quotient;
    float residual = fma(-quotient, y, x);
    return ldexp(fma(residual, reciprocal, quotient), above - below);
}
#define CLWRAP_DIVIDE(a, b) (sizeof((a) / (b)) == 4 ? clwrap_corrected_quotient(a, b) : (a) / (b))
#else
#define CLWRAP_DIVIDE(a, b) ((a) / (b))
#endif

// CLWRAP_FMOD(a, b) is fmod(a, b), of two floats or two doubles. Its zero has the sign of a.
#if CLWRAP_FMOD_CAN_GIVE_ITS_DIVISOR
#define CLWRAP_FMOD(a, b) (fabs(fmod(a, b)) == fabs(b) ? 0 * (a) : fmod(a, b))
#else
#define CLWRAP_FMOD(a, b) fmod(a, b)
#endif

// CLWRAP_WIDEN(x) is (long)x, of an int.
#if CLWRAP_MISREADS_SIGNS_OF_WIDENED_INTS
#define CLWRAP_WIDEN(x) upsample((int)(x) >> 31, (uint)(x))
#else
#define CLWRAP_WIDEN(x) ((long)(x))
#endif

// CLWRAP_TANH(x) is tanh(x), of a float or a double. Past these limits it rounds to 1.
#if CLWRAP_TANH_STOPS_SHORT_OF_ONE
#define CLWRAP_TANH(x) (fabs(x) > (sizeof(x) == 4 ? 9.010913f : 19.061548f) ? sign(x) : tanh(x))
#else
#define CLWRAP_TANH(x) tanh(x)
#endif
