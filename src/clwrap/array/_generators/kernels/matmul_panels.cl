// For CPUs: a work item copies a panel of the right matrix, small enough to stay in the cache, and
// multiplies a few rows at a time with it, keeping their totals in vector registers.
#define STEPS 128
#define ROWS 4

KERNEL(MATMUL_PARAMETERS) {
    FIND_BLOCK(HEIGHT, WIDTH)
    rows = min(rows, (index_t)HEIGHT), columns = min(columns, (index_t)WIDTH);
    T panel[STEPS][WIDTH];
    for (index_t first = 0; first < depth; first += STEPS) {
        index_t steps = min(depth - first, (index_t)STEPS);
        for (index_t step = 0; step < steps; step++)
            for (index_t j = 0; j < WIDTH; j++)
                panel[step][j] = right[(first + step) * right_step + min(j, columns - 1) * right_column];
        for (index_t row = 0; row < rows; row += ROWS) {
            T totals[ROWS][WIDTH];
            UNROLLED for (int k = 0; k < ROWS * WIDTH; k++) totals[k / WIDTH][k % WIDTH] = (T)(0);
            for (index_t step = 0; step < steps; step++) {
                UNROLLED for (int i = 0; i < ROWS; i++) {
                    T a = left[min(row + i, rows - 1) * left_row + (first + step) * left_step];
                    UNROLLED for (int j = 0; j < WIDTH; j++)
                        totals[i][j] = MULTIPLY_ADD(a, panel[step][j], totals[i][j]);
                }
            }
            for (index_t i = 0; i < min(rows - row, (index_t)ROWS); i++) {
                global T *line = result + (row + i) * pitch;
                for (index_t j = 0; j < columns; j++)
                    line[j] = first ? ADD(line[j], totals[i][j]) : totals[i][j];
            }
        }
    }
}
