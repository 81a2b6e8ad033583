// 16 x 16 work items, each with REACH x REACH results in registers. The group takes STEPS of the inner
// axis at a time through local memory, and loads the next ones while it multiplies.
#define SIDE (16 * REACH)
#define STEPS 16
#define RUN (REACH < 4 ? REACH : 4)

// Aligned, so that one instruction loads it.
typedef struct __attribute__((aligned(RUN * sizeof(T)))) {
    T at[RUN];
} Run;

// The element that a work item loads as its k-th. Neighbours load along memory, which runs either
// along the inner axis or across it.
#define STEP_OF(k, along) ((along) ? item % STEPS : item / SIDE + (k) * (256 / SIDE))
#define LINE_OF(k, along) ((along) ? item / STEPS + (k) * 16 : item % SIDE)
#define LOAD(matrix, k, along, step_stride, line_stride, lines)         \
    (STEP_OF(k, along) < depth && LINE_OF(k, along) < (lines)           \
         ? matrix[STEP_OF(k, along) * (step_stride) + LINE_OF(k, along) * (line_stride)] \
         : (T)(0))
#define STAGED(tile, k, along) \
    tile[STEP_OF(k, along)][(uint)LINE_OF(k, along) / RUN].at[(uint)LINE_OF(k, along) % RUN]
#define FETCH                                                                       \
    UNROLLED for (int k = 0; k < REACH; k++) {                                      \
        next_left[k] = LOAD(left, k, LEFT_ALONG, left_step, left_row, rows);        \
        next_right[k] = LOAD(right, k, RIGHT_ALONG, right_step, right_column, columns); \
    }
// A work item's results lie in runs, 16 runs apart.
#define SPREAD(position, k) ((k) / RUN * 16 * RUN + (position) * RUN + (k) % RUN)

KERNEL(MATMUL_PARAMETERS) {
    local Run lefts[STEPS][SIDE / RUN + 1], rights[STEPS][SIDE / RUN + 1];
    FIND_BLOCK(SIDE, SIDE)
    int item = get_local_id(0), down = item / 16, across = item % 16;
    T totals[REACH][REACH], next_left[REACH], next_right[REACH];
    UNROLLED for (int k = 0; k < REACH * REACH; k++) totals[k / REACH][k % REACH] = (T)(0);
    FETCH
    while (depth > 0) {
        UNROLLED for (int k = 0; k < REACH; k++) {
            STAGED(lefts, k, LEFT_ALONG) = next_left[k];
            STAGED(rights, k, RIGHT_ALONG) = next_right[k];
        }
        SYNC;
        left += STEPS * left_step, right += STEPS * right_step, depth -= STEPS;
        FETCH
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Run a[REACH / RUN], b[REACH / RUN];
            UNROLLED for (int k = 0; k < REACH / RUN; k++)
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
