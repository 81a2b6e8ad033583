// Arithmetic that reads the same for real and complex T. It needs the macros of loop.py, and Real.

#if IS_REAL
static T from_real(Real x) { return x; }
static Real real_of(T x) { return x; }
static Real imag_of(T x) { return 0; }
static T conjugate(T x) { return x; }
static T times(T x, T y) { return x * y; }
static T over(T x, T y) { return CLWRAP_DIVIDE(x, y); }
static T over_real(T x, Real y) { return CLWRAP_DIVIDE(x, y); }
#else
static T from_real(Real x) { return (T)(x, 0); }
static Real real_of(T x) { return x.x; }
static Real imag_of(T x) { return x.y; }
static T conjugate(T x) { return (T)(x.x, -x.y); }
static T times(T x, T y) { return C(cmul)(x, y); }
// Equal rows must cancel exactly, for their matrix to be found singular.
static T over(T x, T y) { return all(x == y) && any(y != 0) ? (T)(1, 0) : C(cdiv)(x, y); }
static T over_real(T x, Real y) { return (T)(CLWRAP_DIVIDE(x.x, y), CLWRAP_DIVIDE(x.y, y)); }
#endif

