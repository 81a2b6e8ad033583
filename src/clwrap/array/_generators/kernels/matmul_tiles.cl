// 16 x 16 work items, each with REACH x REACH results in registers. The group takes STEPS of the inner
// axis at a time through local memory, and loads the next ones while it multiplies.
#define SIDE (16 * REACH)
#define STEPS 16
#define RUN (REACH < 4 ? REACH : 4)
#define RUNS (REACH / RUN)

// Aligned, so that one instruction loads it.
typedef struct __attribute__((aligned(RUN * sizeof(T)))) {
    T at[RUN];
} Run;

// Where element e of a work item's k-th run is. Runs follow memory, which goes either along the
// inner axis or across it.
#define STEP_OF(k, e, along) \
    ((along) ? item % (STEPS / RUN) * RUN + (e) : (item + 256 * (k)) / (SIDE / RUN))
#define LINE_OF(k, e, along) \
    ((along) ? (item + 256 * (k)) / (STEPS / RUN) : item % (SIDE / RUN) * RUN + (e))

static bool has_whole_runs(global const T *matrix, index_t step, index_t line, bool along) {
    return (along ? step : line) == 1 && (along ? line : step) % RUN == 0 &&
           (size_t)matrix % sizeof(Run) == 0;
}

#define FETCH(runs, matrix, is_plain, along, step_stride, line_stride, lines)                       \
    UNROLLED for (int k = 0; k < RUNS; k++) {                                                       \
        index_t step = STEP_OF(k, 0, along), line = LINE_OF(k, 0, along);                           \
        global const T *first = matrix + step * step_stride + line * line_stride;                   \
        if (is_plain && depth >= STEPS) {                                                           \
            runs[k] = *(global const Run *)first;                                                   \
        } else {                                                                                    \
            UNROLLED for (int e = 0; e < RUN; e++) {                                                \
                bool is_inside = step + e * (along) < depth && line + e * !(along) < lines;         \
                runs[k].at[e] = is_inside ? first[e * ((along) ? step_stride : line_stride)] : (T)(0); \
            }                                                                                       \
        }                                                                                           \
    }
#define FETCH_BOTH                                                                 \
    FETCH(next_left, left, left_is_plain, LEFT_ALONG, left_step, left_row, rows)   \
    FETCH(next_right, right, right_is_plain, RIGHT_ALONG, right_step, right_column, columns)
#define STORE(tile, runs, along)                                                    \
    UNROLLED for (int k = 0; k < RUNS; k++) {                                       \
        uint line = LINE_OF(k, 0, along);                                           \
        if (!(along)) tile[STEP_OF(k, 0, along)][line / RUN] = runs[k];             \
        else UNROLLED for (int e = 0; e < RUN; e++)                                 \
            tile[STEP_OF(k, e, along)][line / RUN].at[line % RUN] = runs[k].at[e];  \
    }
// A work item's results lie in runs, 16 runs apart.
#define SPREAD(position, k) ((k) / RUN * 16 * RUN + (position) * RUN + (k) % RUN)

KERNEL(MATMUL_PARAMETERS) {
    local Run lefts[STEPS][SIDE / RUN + 1], rights[STEPS][SIDE / RUN + 1];
    FIND_BLOCK(SIDE, SIDE)
    uint item = get_local_id(0);
    // Each 32 work items, which a GPU runs together, zigzag over 4 x 8 places. They then read the
    // fewest different runs from local memory.
    int down = item / 64 * 4 + item / 16 % 2 * 2 + item % 2;
    int across = item / 32 % 2 * 8 + item / 2 % 8;
    bool left_is_plain = rows >= SIDE && has_whole_runs(left, left_step, left_row, LEFT_ALONG);
    bool right_is_plain =
        columns >= SIDE && has_whole_runs(right, right_step, right_column, RIGHT_ALONG);
    T totals[REACH][REACH];
    Run next_left[RUNS], next_right[RUNS];
    UNROLLED for (int k = 0; k < REACH * REACH; k++) totals[k / REACH][k % REACH] = (T)(0);
    FETCH_BOTH
    while (depth > 0) {
        STORE(lefts, next_left, LEFT_ALONG)
        STORE(rights, next_right, RIGHT_ALONG)
        SYNC;
        left += STEPS * left_step, right += STEPS * right_step, depth -= STEPS;
        FETCH_BOTH
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Run a[RUNS], b[RUNS];
            UNROLLED for (int k = 0; k < RUNS; k++)
                a[k] = lefts[step][down + 16 * k], b[k] = rights[step][across + 16 * k];
            UNROLLED for (int i = 0; i < REACH; i++) {
                UNROLLED for (int j = 0; j < REACH; j++)
                    totals[i][j] =
                        MULTIPLY_ADD(a[i / RUN].at[i % RUN], b[j / RUN].at[j % RUN], totals[i][j]);
            }
        }
        SYNC;
    }
    UNROLLED for (int i = 0; i < REACH; i++) {
        UNROLLED for (int j = 0; j < REACH; j++)
            if (SPREAD(down, i) < rows && SPREAD(across, j) < columns)
                result[(long)SPREAD(down, i) * pitch + SPREAD(across, j)] = totals[i][j];
    }
}
