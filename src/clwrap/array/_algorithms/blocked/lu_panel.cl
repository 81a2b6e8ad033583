// LU with partial pivoting. It also exchanges the rows of the `done` columns before the panel.
KERNEL(global uchar *panel_memory, long panel_offset,
       global uchar *pivots_memory, long pivots_offset,
       global uchar *swaps_memory, long swaps_offset,
       global uchar *failed_memory, long failed_offset,
       long panel_batch, long stride, long pivots_batch, int rows, int columns, int done) {
    local Real sizes[GROUP + WIDTH];
    local T pivot_row[WIDTH], upper[WIDTH][WIDTH + 1];  // U, by columns
    local int partners[WIDTH];
    long batch = get_group_id(0);
    int item = get_local_id(0);
    global T *panel = (global T *)panel_memory + panel_offset + batch * panel_batch;
    global T *pivots = (global T *)pivots_memory + pivots_offset + batch * pivots_batch;
    global int *swaps = (global int *)swaps_memory + swaps_offset + batch * WIDTH;
    global int *failed = (global int *)failed_memory + failed_offset + batch;

    if (item < WIDTH) partners[item] = rows - 1;
    for (int step = 0; step < columns; step++) {
        Largest own = update_column(panel, stride, rows, step, upper[step], step);
        Real size = group_max(own.size, sizes);
        if (own.size == size) atomic_min(&partners[step], own.row);
        SYNC;

        int partner = partners[step];
        for (int j = item - done; j < columns; j += GROUP) {
            global T *column = panel + j * stride;
            T chosen = column[partner], displaced = column[step];
            column[partner] = displaced, column[step] = chosen;
            if (j >= 0) pivot_row[j] = chosen;
        }
        SYNC_ALL;

        // The row of U, and the column of L.
        T pivot = pivot_row[step];
        if (item > step && item < columns) {
            T value = pivot_row[item] - short_dot(pivot_row, upper[item], step);
            panel[item * stride + step] = upper[item][step] = value;
        }
        if (item == step) {
            swaps[step] = partner;
            pivots[step] = partner == step ? pivot : -pivot;
            if (size == 0) *failed = 1;
        }
        if (size != 0) divide_column(panel + step * stride, rows, step, 1, pivot);
        SYNC_ALL;
    }
}
