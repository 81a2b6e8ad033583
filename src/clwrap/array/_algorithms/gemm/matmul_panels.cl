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

static void write_row(const Block *block, index_t row, const Row *sums, bool is_first_panel) {
    global T *line = block->out + row * block->row_stride;
    for (index_t j = 0; j < block->right.count; j++) {
        global T *out = line + j * block->column_stride;
        T value = scaled(block->alpha, sums->at[j]);
        if (!is_first_panel) value = ADD(value, *out);
        else if (READS_OUT) value = ADD(value, scaled(block->beta, *out));
        *out = value;
    }
}

static void multiply_panels(const Block *block) {
    Lines left = block->left, right = block->right;
    index_t rows = left.count, columns = right.count;
    Row panel[STEPS];
    // Even an empty inner axis gets one round, which sets the result.
    for (index_t first = 0; first < max(block->depth, (index_t)1); first += STEPS) {
        index_t steps = min(block->depth - first, (index_t)STEPS);
        for (index_t step = 0; step < steps; step++) {
            global const T *source = right.first + (first + step) * right.step_stride;
            for (index_t j = 0; j < WIDTH; j++)
                panel[step].at[j] = source[min(j, columns - 1) * right.line_stride];
        }
        for (index_t row = 0; row < rows; row += ROWS) {
            Vector totals[ROWS][WIDTH / LANES];
            UNROLLED for (int i = 0; i < ROWS; i++)
                UNROLLED for (int j = 0; j < WIDTH / LANES; j++) totals[i][j] = (Vector)(0);
            for (index_t step = 0; step < steps; step++) {
                global const T *source = left.first + (first + step) * left.step_stride;
                UNROLLED for (int i = 0; i < ROWS; i++) {
                    T a = source[min(row + i, rows - 1) * left.line_stride];
                    UNROLLED for (int j = 0; j < WIDTH / LANES; j++)
                        totals[i][j] = MULTIPLY_ADD_LANES(a, panel[step].vectors[j], totals[i][j]);
                }
            }
            UNROLLED for (int i = 0; i < ROWS; i++) {
                Row sums;
                UNROLLED for (int j = 0; j < WIDTH / LANES; j++) sums.vectors[j] = totals[i][j];
                if (row + i < rows) write_row(block, row + i, &sums, first == 0);
            }
        }
    }
}
