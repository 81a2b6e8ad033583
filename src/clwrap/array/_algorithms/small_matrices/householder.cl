// QR by Householder reflections, with LAPACK's signs. An item takes whole columns. Q has min(m, n)
// columns, or m if IS_COMPLETE. Without HAS_R, its signs suit an R with no negative diagonal.
#define WIDEST (IS_COMPLETE && ROWS > COLUMNS ? ROWS : COLUMNS)
#define HEADROOM 256

KERNEL(global const uchar *a_memory, long a_offset, global uchar *q_memory, long q_offset,
       global uchar *r_memory, long r_offset, long count, int rows, int columns, long a_step,
       long a_down, long a_across) {
    SHARED T matrices[TEAMS][ROWS][PITCH(WIDEST)], vectors[TEAMS][2][COLUMNS];
    SHARED Real all_scales[TEAMS][COLUMNS];
    SHARED Real *column_scales = all_scales[TEAM];
    SHARED T (*a)[PITCH(WIDEST)] = matrices[TEAM];
    SHARED T *taus = vectors[TEAM][0], *diagonal = vectors[TEAM][1];
    long matrix = min(PROBLEM, count - 1);
    int m = IS_FIXED ? ROWS : rows, n = IS_FIXED ? COLUMNS : columns;
    int steps = m < n ? m : n, inner = IS_COMPLETE ? m : steps;

    global const T *input = (global const T *)a_memory + a_offset + matrix * a_step;
    FOR_TEAM(j, 0, n) {
        Real largest = 0;
        FOR(i, 0, m) {
            a[i][j] = input[i * a_down + j * a_across];
            largest = fmax(largest, rough_modulus(a[i][j]));
        }
        // A column near the top of the range is shrunk, or a reflection could overflow midway.
        column_scales[j] = largest > LIMIT(MAX) / HEADROOM ? HEADROOM : 1;
        if (column_scales[j] != 1) FOR(i, 0, m) a[i][j] /= HEADROOM;
    }
    TEAM_SYNC;

    // Reflection k is I - tau v v^H. Its v starts with 1, and the rest is kept under the diagonal.
    FOR(k, 0, steps) {
        Real largest = 0, tail = 0;
        FOR(i, k, m) largest = fmax(largest, rough_modulus(a[i][k]));
        Real scale = scale_to(largest, 0);
        FOR(i, k + 1, m) tail += squared_modulus(a[i][k] * scale);
        T head = a[k][k] * scale, tau = 0, shrink = 0, image = a[k][k];
        if (tail != 0 || imag_of(head) != 0) {
            Real beta = -copysign(sqrt(squared_modulus(head) + tail), real_of(head));
            tau = (from_real(beta) - head) / beta;
            shrink = over(from_real(1), head - from_real(beta));
            image = from_real(beta / scale);
        }
        TEAM_SYNC;
        if (ITEM == 0) taus[k] = tau, diagonal[k] = image;
        FOR_TEAM(i, k + 1, m) a[i][k] = times(a[i][k] * scale, shrink);
        TEAM_SYNC;
        FOR_TEAM(j, k + 1, n) {
            T along = a[k][j];
            FOR(i, k + 1, m) along += times(conjugate(a[i][k]), a[i][j]);
            along = times(conjugate(tau), along);
            a[k][j] -= along;
            FOR(i, k + 1, m) a[i][j] -= times(a[i][k], along);
        }
        TEAM_SYNC;
    }

#if HAS_R
    global T *r = (global T *)r_memory + r_offset + matrix * inner * n;
    if (PROBLEM == matrix) FOR(i, 0, inner) FOR_TEAM(j, 0, n) {
        r[i * n + j] = (j > i ? a[i][j] : j == i ? diagonal[j] : (T)0) * column_scales[j];
    }
    TEAM_SYNC;
#endif

#if HAS_Q
    // Q takes the reflections' place, from its last column to its first.
    FOR(i, 0, m) FOR_TEAM(j, steps, inner) a[i][j] = from_real(i == j);
    TEAM_SYNC;
    FOR(done, 0, steps) {
        int k = steps - 1 - done;
        T tau = taus[k];
        FOR_TEAM(j, k + 1, inner) {
            T along = 0;
            FOR(i, k + 1, m) along += times(conjugate(a[i][k]), a[i][j]);
            along = times(tau, along);
            a[k][j] = (T)0 - along;
            FOR(i, k + 1, m) a[i][j] -= times(a[i][k], along);
        }
        TEAM_SYNC;
        FOR_TEAM(i, k, m) a[i][k] = i == k ? from_real(1) - tau : (T)0 - times(tau, a[i][k]);
        TEAM_SYNC;
    }
    if (PROBLEM != matrix) return;
    global T *q = (global T *)q_memory + q_offset + matrix * m * inner;
    FOR_TEAM(j, 0, inner) {
        bool is_flipped = !HAS_R && j < steps && real_of(diagonal[j]) < 0;
        FOR(i, 0, m) q[i * inner + j] = is_flipped ? (T)0 - a[i][j] : a[i][j];
    }
#endif
}
