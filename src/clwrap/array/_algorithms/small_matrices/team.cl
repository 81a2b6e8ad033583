// What the kernels for small matrices share. A team of DOWN by ACROSS work items keeps a matrix of
// at most ROWS by COLUMNS in local memory, and a group has several teams. A team of one keeps it in
// private memory instead. If IS_FIXED, those are its exact lengths, so that every loop unrolls and
// the matrix is in registers.

#define TEAM_SIZE (DOWN * ACROSS)
#define ITEM ((int)get_local_id(0) % TEAM_SIZE)  // in its team
#define PROBLEM ((long)get_group_id(0) * (GROUP / TEAM_SIZE) + (int)get_local_id(0) / TEAM_SIZE)
#define PITCH(length) ((length) | 1)  // which spreads a column over the banks

#if TEAM_SIZE > 1
#define SHARED local
#define TEAMS (GROUP / TEAM_SIZE)
#define TEAM ((int)get_local_id(0) / TEAM_SIZE)
#define TEAM_SYNC SYNC
#else
#define SHARED
#define TEAMS 1
#define TEAM 0
#define TEAM_SYNC
#endif

#if IS_FIXED
#define STEP(i, start, end, step) UNROLLED for (int i = start; i < (end); i += step)
#else
#define STEP(i, start, end, step) for (int i = start; i < (end); i += step)
#endif

// Every item takes each i of a FOR. The other loops share theirs out.
#define FOR(i, start, end) STEP(i, start, end, 1)
#define FOR_TEAM(i, start, end) STEP(i, (start) + ITEM, end, TEAM_SIZE)
#define FOR_DOWN(i, start, end) STEP(i, (start) + ITEM / ACROSS, end, DOWN)
#define FOR_ACROSS(i, start, end) STEP(i, (start) + ITEM % ACROSS, end, ACROSS)

// A NaN wins.
static Real larger(Real x, Real y) { return x > y || isnan(x) ? x : y; }

#if IS_REAL
static Real modulus(T x) { return fabs(x); }
static Real rough_modulus(T x) { return fabs(x); }
#else
static Real modulus(T x) { return hypot(x.x, x.y); }
static Real rough_modulus(T x) { return larger(fabs(x.x), fabs(x.y)); }
#endif

static Real squared_modulus(T x) { return dot(x, x); }

// A power of two that brings a size near 2^exponent, if one can. NaN if the size is not finite.
static Real scale_to(Real size, int exponent) {
    int most = LIMIT(MAX_EXP) - 2;
    int excess = clamp(ilogb(size), exponent - most, most) - exponent;
    return isfinite(size) ? ldexp((Real)1, -excess) : NAN;
}
