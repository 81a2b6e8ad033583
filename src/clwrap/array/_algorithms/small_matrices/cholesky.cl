// The Cholesky factor of each matrix, from its lower triangle.
KERNEL(global const uchar *a_memory, long a_offset, global uchar *lower_memory, long lower_offset,
       global uchar *failed_memory, long failed_offset, long count, int rows, long a_step,
       long a_down, long a_across) {
    SHARED T matrices[TEAMS][ROWS][PITCH(ROWS)];
    SHARED T (*a)[PITCH(ROWS)] = matrices[TEAM];
    long matrix = min(PROBLEM, count - 1);
    int n = IS_FIXED ? ROWS : rows;

    global const T *input = (global const T *)a_memory + a_offset + matrix * a_step;
    FOR_DOWN(i, 0, n) FOR_ACROSS(j, 0, i + 1) a[i][j] = input[i * a_down + j * a_across];
    TEAM_SYNC;

    // The diagonal keeps its squares until the end.
    bool is_definite = true;
    FOR(k, 0, n) {
        Real square = real_of(a[k][k]);
        is_definite &= square > 0;
        FOR_TEAM(i, k + 1, n) a[i][k] /= sqrt(square);
        TEAM_SYNC;
        FOR_ACROSS(j, k + 1, n) {
            T above = conjugate(a[j][k]);
            FOR_DOWN(i, k + 1, n) if (i >= j) a[i][j] -= times(a[i][k], above);
        }
        TEAM_SYNC;
    }
    FOR_TEAM(k, 0, n) a[k][k] = from_real(sqrt(real_of(a[k][k])));
    TEAM_SYNC;

    if (PROBLEM != matrix) return;
    global T *lower = (global T *)lower_memory + lower_offset + matrix * n * n;
    FOR_DOWN(i, 0, n) FOR_ACROSS(j, 0, n) lower[i * n + j] = j <= i ? a[i][j] : (T)0;
    if (ITEM == 0) ((global int *)failed_memory)[failed_offset + matrix] = !is_definite;
}
