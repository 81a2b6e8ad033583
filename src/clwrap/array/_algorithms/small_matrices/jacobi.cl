// Jacobi's method. A round turns disjoint pairs of columns, and in a sweep every pair meets once.
//
// If IS_HERMITIAN, the rows turn too, until the matrix is diagonal: that gives its eigenvalues and
// vectors. Otherwise the columns turn until they are orthogonal (Hestenes). Their lengths are then
// the singular values. They go out as `turned`, whose Q is U whatever the rank.

#define MOST_SWEEPS 60  // well past convergence
// The largest element is scaled to here: sums of squares still fit, and small elements have room.
#define TOP_EXPONENT (LIMIT(MAX_EXP) * 3 / 8)

// A round robin: an odd number of columns sit in a circle, and any other in the middle.
static int2 columns_of(int pair, int round, int n) {
    int circle = (n - 1) | 1, distance = pair + n % 2;
    int ahead = round + distance, behind = round - distance;
    if (distance == 0) return (int2)(round, n - 1);
    return (int2)(ahead < circle ? ahead : ahead - circle, behind < 0 ? behind + circle : behind);
}

// Turns the vectors whose elements `i` are x and y. With 1 - cosine, a small angle does not
// lengthen them (Rutishauser). A batch is loaded before any is stored, so that loads overlap.
#define TURN(i, length, x, y, sine, versine)                                                     \
    STEP(start, ITEM % ACROSS, length, BATCH * ACROSS) {                                         \
        T xs[BATCH], ys[BATCH];                                                                  \
        UNROLLED for (int k = 0, i = start; k < BATCH; k++, i += ACROSS)                         \
            if (i < length) xs[k] = x, ys[k] = y;                                                \
        UNROLLED for (int k = 0, i = start; k < BATCH; k++, i += ACROSS)                         \
            if (i < length) {                                                                    \
                x = xs[k] - (times(conjugate(sine), ys[k]) + versine * xs[k]);                   \
                y = ys[k] + (times(sine, xs[k]) - versine * ys[k]);                              \
            }                                                                                    \
    }

KERNEL(global const uchar *a_memory, long a_offset, global uchar *values_memory, long values_offset,
       global uchar *v_memory, long v_offset, global uchar *turned_memory, long turned_offset,
       long count, int rows, int columns, long a_step, long a_down, long a_across) {
    // The vectors are rows m and on, since they turn with the columns above them.
    SHARED T matrices[TEAMS][ROWS + HAS_VECTORS * COLUMNS][PITCH(COLUMNS)];
    SHARED T all_sines[TEAMS][COLUMNS];
    SHARED Real reals[TEAMS][2][COLUMNS];
    SHARED int last_busy_sweep;  // of the group, whose items must all meet each barrier
    SHARED T (*a)[PITCH(COLUMNS)] = matrices[TEAM];
    SHARED T *sines = all_sines[TEAM];
    SHARED Real *values = reals[TEAM][0], *versines = reals[TEAM][1];
    long matrix = min(PROBLEM, count - 1);
    int m = IS_FIXED ? ROWS : rows, n = IS_FIXED ? COLUMNS : columns, height = m + HAS_VECTORS * n;

    global const T *input = (global const T *)a_memory + a_offset + matrix * a_step;
    FOR_DOWN(i, 0, m) FOR_ACROSS(j, 0, IS_HERMITIAN ? i + 1 : n) {
        T entry = input[i * a_down + j * a_across];
        a[i][j] = entry;
        if (IS_HERMITIAN) a[j][i] = i == j ? from_real(real_of(entry)) : conjugate(entry);
    }
    FOR_DOWN(i, m, height) FOR_ACROSS(j, 0, n) a[i][j] = from_real(i - m == j);
    if (TEAM == 0 && ITEM == 0) last_busy_sweep = -1;
    TEAM_SYNC;

    // A matrix that is not finite becomes all NaNs, which no test below finds worth turning.
    FOR_TEAM(j, 0, n) {
        Real largest = 0;
        FOR(i, 0, m) largest = larger(largest, rough_modulus(a[i][j]));
        values[j] = largest;
    }
    TEAM_SYNC;
    Real largest = 0;
    FOR(j, 0, n) largest = larger(largest, values[j]);
    Real scale = scale_to(largest, TOP_EXPONENT);
    Real negligible = largest * scale * LIMIT(EPSILON) * LIMIT(EPSILON);
    TEAM_SYNC;
    FOR_TEAM(j, 0, n) {
        FOR(i, 0, m) a[i][j] *= scale;
        if (IS_HERMITIAN) values[j] = real_of(a[j][j]), a[j][j] = 0;  // the diagonal is kept apart
    }
    TEAM_SYNC;

    Real tolerance = LIMIT(EPSILON) * (IS_HERMITIAN ? 0.5f : sqrt((Real)m));
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        bool has_turned = false;
        FOR(round, 0, (n - 1) | 1) {
            FOR_TEAM(pair, 0, n / 2) {
                // The 2 by 2 problem is [[alpha, gamma], [conj(gamma), beta]].
                int p = columns_of(pair, round, n).x, q = columns_of(pair, round, n).y;
#if IS_HERMITIAN
                Real alpha = values[p], beta = values[q];
                T gamma = a[p][q];
                bool matters = modulus(gamma) > negligible;
#else
                Real alpha = 0, beta = 0;
                T gamma = 0;
                FOR(i, 0, m) {
                    alpha += squared_modulus(a[i][p]);
                    beta += squared_modulus(a[i][q]);
                    gamma += times(conjugate(a[i][p]), a[i][q]);
                }
                bool matters = fmin(alpha, beta) > negligible * negligible;
#endif
                Real coupling = modulus(gamma), half_gap = (beta - alpha) / 2;
                sines[pair] = 0, versines[pair] = 0;
                if (matters && coupling > tolerance * sqrt(fabs(alpha)) * sqrt(fabs(beta))) {
                    Real divisor = half_gap + copysign(hypot(half_gap, coupling), half_gap);
                    T tangent = gamma / divisor;
                    Real square = squared_modulus(tangent), secant = sqrt(1 + square);
                    sines[pair] = tangent / secant;
                    versines[pair] = square / (secant * (1 + secant));
                    has_turned = true;
#if IS_HERMITIAN
                    values[p] = alpha - square * divisor, values[q] = beta + square * divisor;
                    a[p][q] = a[q][p] = 0;
#endif
                }
            }
            TEAM_SYNC;
            FOR_DOWN(pair, 0, n / 2) {
                int p = columns_of(pair, round, n).x, q = columns_of(pair, round, n).y;
                T sine = sines[pair];
                Real versine = versines[pair];
                if (rough_modulus(sine) != 0) TURN(i, height, a[i][p], a[i][q], sine, versine)
            }
            TEAM_SYNC;
#if IS_HERMITIAN
            FOR_DOWN(pair, 0, n / 2) {
                int p = columns_of(pair, round, n).x, q = columns_of(pair, round, n).y;
                T sine = conjugate(sines[pair]);
                Real versine = versines[pair];
                if (rough_modulus(sine) != 0) TURN(j, n, a[p][j], a[q][j], sine, versine)
            }
            TEAM_SYNC;
#endif
        }
#if TEAM_SIZE > 1
        if (has_turned) atomic_max(&last_busy_sweep, sweep);
        SYNC;
        has_turned = last_busy_sweep == sweep;
        SYNC;
#endif
        if (!has_turned) break;
    }

#if !IS_HERMITIAN
    FOR_TEAM(j, 0, n) {
        Real longest = 0, sum = 0;
        FOR(i, 0, m) longest = larger(longest, rough_modulus(a[i][j]));
        Real own_scale = scale_to(longest, 0);
        FOR(i, 0, m) sum += squared_modulus(a[i][j] * own_scale);
        values[j] = sqrt(sum) / own_scale;
    }
    TEAM_SYNC;
#endif

    if (PROBLEM != matrix) return;
    global Real *sorted = (global Real *)values_memory + values_offset + matrix * n;
    global T *v = (global T *)v_memory + v_offset + HAS_VECTORS * matrix * n * n;
    FOR_ACROSS(j, 0, n) {
        // Eigenvalues ascend, and singular values descend. Ties and NaNs keep their order.
        int place = 0;
        FOR(other, 0, n) {
            bool is_less = values[other] < values[j], is_greater = values[other] > values[j];
            place += is_less || is_greater ? is_less == IS_HERMITIAN : other < j;
        }
        if (ITEM < ACROSS) sorted[place] = values[j] / scale;
        FOR_DOWN(i, m, height) {
            T entry = isnan(scale) ? (T)NAN : a[i][j];
            if (IS_HERMITIAN) v[(i - m) * n + place] = entry;
            else v[place * n + i - m] = conjugate(entry);
        }
#if HAS_VECTORS && !IS_HERMITIAN
        global T *turned = (global T *)turned_memory + turned_offset + matrix * m * n;
        FOR_DOWN(i, 0, m) turned[i * n + place] = a[i][j];
#endif
    }
}
