// Makes the rows of U to the right of a panel that is `height` wide. It exchanges rows as the panel
// did, subtracts what the `done` rows above contribute, and solves with the panel's unit triangle.
// A work item has one element.

static int after_swap(int row, int first, int second) {
    return row == first ? second : row == second ? first : row;
}

KERNEL(global uchar *panel_memory, long panel_offset,
       global const uchar *swaps_memory, long swaps_offset,
       long panel_batch, long stride, int height, long columns, int done, uint groups_across) {
    local T triangle[WIDTH][WIDTH], solved[GROUP / WIDTH][WIDTH];
    local int partners[WIDTH];
    long batch = get_group_id(0) / groups_across;
    int item = get_local_id(0), row = item % WIDTH, lane = item / WIDTH;
    long column = (long)(get_group_id(0) % groups_across) * (GROUP / WIDTH) + lane;
    bool is_inside = row < height && column < columns;
    global T *panel = (global T *)panel_memory + panel_offset + batch * panel_batch;
    global T *line = panel + (height + column) * stride;
    global const int *swaps = (global const int *)swaps_memory + swaps_offset + batch * WIDTH;

    if (lane == 0) partners[row] = row < height ? swaps[row] : row;
    for (int j = lane; j < WIDTH; j += GROUP / WIDTH)
        triangle[j][row] = j < row && row < height ? panel[j * stride + row] : (T)(0);
    T above = (T)(0);
    for (int first = -done; is_inside && first < 0; first += WIDTH) {
        UNROLLED for (int k = 0; k < WIDTH; k++)
            above += times(panel[(first + k) * stride + row], line[first + k]);
    }
    SYNC;

    // All swaps at once: which row ends up here, and where this one does. Only the top rows ever
    // move down.
    int source = row, target = row;
    UNROLLED for (int k = 0; k < WIDTH; k++) {
        source = after_swap(source, WIDTH - 1 - k, partners[WIDTH - 1 - k]);
        target = after_swap(target, k, partners[k]);
    }
    T value = is_inside ? line[source] - above : (T)(0), displaced = is_inside ? line[row] : (T)(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (is_inside && target >= height) line[target] = displaced;

    for (int step = 0; step < height; step++) {
        if (row == step) solved[lane][step] = value;
        SYNC;
        if (row > step) value -= times(triangle[step][row], solved[lane][step]);
    }
    if (is_inside) line[row] = value;
}
