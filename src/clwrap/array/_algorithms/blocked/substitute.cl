// Replaces x by the solution of `lower @ solution = x`, for a triangle of up to WIDTH rows. A work
// item has one element.
KERNEL(global const uchar *lower_memory, long lower_offset, global uchar *x_memory, long x_offset,
       long lower_batch, long lower_row, long lower_column,  // strides
       long x_batch, long x_row, long x_column,              // strides
       int rows, long columns, uint groups_across) {
    local T triangle[WIDTH][WIDTH], solved[GROUP / WIDTH][WIDTH];
    long batch = get_group_id(0) / groups_across;
    // Intel's CPU compiler gets `get_local_id(0) % WIDTH` wrong, unless the id is first an int.
    int item = get_local_id(0), row = item % WIDTH, lane = item / WIDTH;
    long column = (long)(get_group_id(0) % groups_across) * (GROUP / WIDTH) + lane;
    bool is_inside = row < rows && column < columns;
    global const T *lower = (global const T *)lower_memory + lower_offset + batch * lower_batch;
    global T *x = (global T *)x_memory + x_offset + batch * x_batch;

    T value = is_inside ? x[row * x_row + column * x_column] : (T)(0);
    UNROLLED for (int k = 0; k < WIDTH; k += GROUP / WIDTH) {
        int j = k + lane;
        T entry = j <= row && row < rows ? lower[row * lower_row + j * lower_column] : (T)(0);
        if (j < WIDTH) triangle[j][row] = CONJUGATED ? conjugate(entry) : entry;
    }
    SYNC;
    for (int step = 0; step < rows; step++) {
        T entry = triangle[step][row];
        if (row == step && is_inside) solved[lane][step] = value = over(value, entry);
        SYNC;
        if (row > step && is_inside) value -= times(entry, solved[lane][step]);
    }
    if (is_inside) x[row * x_row + column * x_column] = value;
}
