// Gaussian elimination with partial pivoting, and substitution back. A team solves for up to WIDTH
// columns of b, which it keeps beside the matrix. If WIDTH is 0, it gives the signed pivots.
KERNEL(global const uchar *a_memory, long a_offset, global const uchar *b_memory, long b_offset,
       global uchar *x_memory, long x_offset, global uchar *failed_memory, long failed_offset,
       long count, int rows, long b_columns, long parts, long a_step, long a_down, long a_across,
       long b_step, long b_down, long b_across) {
    SHARED T matrices[TEAMS][ROWS][PITCH(ROWS + WIDTH)], vectors[TEAMS][2][ROWS];
    SHARED T (*a)[PITCH(ROWS + WIDTH)] = matrices[TEAM];
    SHARED T *pivots = vectors[TEAM][0], *factors = vectors[TEAM][1];

    // A spare team repeats the last problem, since it has to reach the barriers.
    long problem = min(PROBLEM, count * parts - 1);
    long matrix = parts == 1 ? problem : problem / parts;
    long first_column = (problem - matrix * parts) * WIDTH;
    int n = IS_FIXED ? ROWS : rows, width = min(b_columns - first_column, (long)WIDTH);
    int end = n + (IS_FIXED ? WIDTH : width);

    global const T *left = (global const T *)a_memory + a_offset + matrix * a_step;
    global const T *right =
        (global const T *)b_memory + b_offset + matrix * b_step + first_column * b_across;
    FOR_DOWN(i, 0, n) {
        FOR_ACROSS(j, 0, n) a[i][j] = left[i * a_down + j * a_across];
        FOR_ACROSS(j, n, end) a[i][j] = right[i * b_down + min(j - n, width - 1) * b_across];
    }
    TEAM_SYNC;

    bool is_singular = false;
    FOR(k, 0, n) {
        int best = k;
        T pivot = a[k][k];
        FOR(i, k + 1, n) {
            T entry = a[i][k];
            if (rough_modulus(entry) > rough_modulus(pivot)) best = i, pivot = entry;
        }
        bool is_zero = rough_modulus(pivot) == 0;
        is_singular |= is_zero;
        if (ITEM == 0) pivots[k] = WIDTH > 0 || best == k ? pivot : -pivot;
        FOR_TEAM(i, k + 1, n) {
            T entry = a[i][k], displaced = a[k][k];
            factors[i] = over(i == best ? displaced : entry, is_zero ? from_real(1) : pivot);
        }
        FOR_TEAM(j, k + 1, end) {
            T displaced = a[k][j];
#if IS_FIXED
            // Registers cannot be indexed by a variable.
            FOR(i, k + 1, n) {
                T entry = a[i][j], chosen = a[k][j];
                a[k][j] = i == best ? entry : chosen;
                a[i][j] = i == best ? displaced : entry;
            }
#else
            a[k][j] = a[best][j];
            a[best][j] = displaced;
#endif
        }
        TEAM_SYNC;
        FOR_ACROSS(j, k + 1, end) {
            T above = a[k][j];
            FOR_DOWN(i, k + 1, n) a[i][j] -= times(factors[i], above);
        }
        TEAM_SYNC;
    }

    global T *x = (global T *)x_memory + x_offset;
#if WIDTH
    FOR(done, 1, n) {
        int k = n - done;
#if WIDTH == 1
        T known = over(a[k][n], pivots[k]);
        FOR_TEAM(i, 0, k) a[i][n] -= times(a[i][k], known);
#else
        FOR_ACROSS(j, n, end) {
            T known = over(a[k][j], pivots[k]);
            FOR_DOWN(i, 0, k) a[i][j] -= times(a[i][k], known);
        }
#endif
        TEAM_SYNC;
    }
    if (PROBLEM != problem) return;
    x += matrix * n * b_columns + first_column;
#if WIDTH == 1
    FOR_TEAM(i, 0, n) x[i] = over(a[i][n], pivots[i]);
#else
    FOR_DOWN(i, 0, n) FOR_ACROSS(j, n, end) {
        if (j - n < width) x[i * b_columns + j - n] = over(a[i][j], pivots[i]);
    }
#endif
    global int *failed = (global int *)failed_memory + failed_offset;
    if (ITEM == 0 && first_column == 0) failed[matrix] = is_singular;
#else
    if (PROBLEM == problem) FOR_TEAM(k, 0, n) x[matrix * n + k] = pivots[k];
#endif
}
