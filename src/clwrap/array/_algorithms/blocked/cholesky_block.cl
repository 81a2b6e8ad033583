// Cholesky's factor of a block of up to WIDTH rows, by one group. The square roots come last, so
// that no step waits for one.
KERNEL(global uchar *block_memory, long block_offset,
       global uchar *failed_memory, long failed_offset,
       long block_batch, long stride, int rows) {
    local T columns[WIDTH][WIDTH];
    long batch = get_group_id(0);
    int item = get_local_id(0), row = item % WIDTH, lane = item / WIDTH;
    global T *block = (global T *)block_memory + block_offset + batch * block_batch;
    global int *failed = (global int *)failed_memory + failed_offset + batch;

    UNROLLED for (int k = 0; k < WIDTH; k += GROUP / WIDTH) {
        int j = k + lane;
        if (j <= row && row < rows) columns[j][row] = block[j * stride + row];
    }
    SYNC;
    for (int step = 0; step < rows; step++) {
        Real pivot = real_of(columns[step][step]);
        if (get_local_id(0) == 0 && !(pivot > 0)) *failed = 1;
        if (row > step && row < rows) {
            T multiplier = over_real(columns[step][row], pivot);
            for (int j = step + 1 + lane; j <= row; j += GROUP / WIDTH)
                columns[j][row] -= times(multiplier, conjugate(columns[step][j]));
        }
        SYNC;
    }
    for (int j = lane; j <= row && row < rows; j += GROUP / WIDTH) {
        Real root = sqrt(real_of(columns[j][j]));
        block[j * stride + row] = j == row ? from_real(root) : over_real(columns[j][row], root);
    }
}
