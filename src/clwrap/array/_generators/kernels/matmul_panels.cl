// For CPUs: a work item copies a panel of the right matrix, small enough to stay in the cache, and
// multiplies a few rows at a time with it, keeping their totals in vector registers.
#define STEPS 128
#define ROWS 2

// Real numbers are written as vectors, since not every compiler finds those by itself. The Lane of
// an integer is unsigned, so that it wraps.
#if LANES > 1
#define MULTIPLY_ADD_LANES(a, b, c) ((Lane)(a) * (b) + (c))
#else
#define MULTIPLY_ADD_LANES MULTIPLY_ADD
#endif

typedef union {
    T at[WIDTH];
    Vector vectors[WIDTH / LANES];
} Row;

KERNEL(MATMUL_PARAMETERS) {
    FIND_BLOCK(HEIGHT, WIDTH)
    rows = min(rows, (index_t)HEIGHT), columns = min(columns, (index_t)WIDTH);
    Row panel[STEPS];
    for (index_t first = 0; first < depth; first += STEPS) {
        index_t steps = min(depth - first, (index_t)STEPS);
        for (index_t step = 0; step < steps; step++)
            for (index_t j = 0; j < WIDTH; j++)
                panel[step].at[j] = right[(first + step) * right_step + min(j, columns - 1) * right_column];
        for (index_t row = 0; row < rows; row += ROWS) {
            Vector totals[ROWS][WIDTH / LANES];
            UNROLLED for (int i = 0; i < ROWS; i++)
                UNROLLED for (int j = 0; j < WIDTH / LANES; j++) totals[i][j] = (Vector)(0);
            for (index_t step = 0; step < steps; step++) {
                UNROLLED for (int i = 0; i < ROWS; i++) {
                    T a = left[min(row + i, rows - 1) * left_row + (first + step) * left_step];
                    UNROLLED for (int j = 0; j < WIDTH / LANES; j++)
                        totals[i][j] = MULTIPLY_ADD_LANES(a, panel[step].vectors[j], totals[i][j]);
                }
            }
            UNROLLED for (int i = 0; i < ROWS; i++) {
                Row sums;
                UNROLLED for (int j = 0; j < WIDTH / LANES; j++) sums.vectors[j] = totals[i][j];
                if (row + i < rows) {
                    global T *line = result + (row + i) * pitch;
                    for (index_t j = 0; j < columns; j++)
                        line[j] = first ? ADD(line[j], sums.at[j]) : sums.at[j];
                }
            }
        }
    }
}
