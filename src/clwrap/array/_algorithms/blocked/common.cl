// What the factorisations' kernels share. A lone `stride` is that between contiguous columns.

// A panel stays in global memory, where the work items of its group see each other's stores.
#define SYNC_ALL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#if IS_REAL
static T from_real(Real a) { return a; }
static Real real_of(T a) { return a; }
static Real imag_of(T a) { return 0; }
static T conjugate(T a) { return a; }
static T times(T a, T b) { return a * b; }
static T over(T a, T b) { return CLWRAP_DIVIDE(a, b); }
static T over_real(T a, Real b) { return CLWRAP_DIVIDE(a, b); }
#else
static T from_real(Real a) { return (T)(a, 0); }
static Real real_of(T a) { return a.x; }
static Real imag_of(T a) { return a.y; }
static T conjugate(T a) { return C(conj)(a); }
static T times(T a, T b) { return C(cmul)(a, b); }
static T over(T a, T b) { return C(cdiv)(a, b); }
static T over_real(T a, Real b) { return (T)(CLWRAP_DIVIDE(a.x, b), CLWRAP_DIVIDE(a.y, b)); }
#endif

