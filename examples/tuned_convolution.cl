// A square convolution in tiles of local memory. Beyond its edges, the picture repeats them.
//
// A work group is WIDTH x HEIGHT work items, and each item computes a column of RUN pixels. Those
// have most of their inputs in common, so a longer run loads less and takes more registers.

#define SIDE (2 * RADIUS + 1)
#define TILE_WIDTH (WIDTH + 2 * RADIUS)
#define TILE_HEIGHT (HEIGHT * RUN + 2 * RADIUS)

kernel __attribute__((reqd_work_group_size(WIDTH, HEIGHT, 1)))
void convolve(global const float *picture, constant float *weights, global float *result,
              int rows, int columns) {
    local float tile[TILE_HEIGHT][TILE_WIDTH];
    int left = get_group_id(0) * WIDTH, top = get_group_id(1) * HEIGHT * RUN;
    int x = get_local_id(0), y = get_local_id(1);

    for (int i = y; i < TILE_HEIGHT; i += HEIGHT) {
        long row = clamp(top + i - RADIUS, 0, rows - 1);
        for (int j = x; j < TILE_WIDTH; j += WIDTH)
            tile[i][j] = picture[row * columns + clamp(left + j - RADIUS, 0, columns - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sums[RUN] = {0};
    #pragma unroll
    for (int i = 0; i < SIDE; i++) {
        #pragma unroll
        for (int j = 0; j < SIDE; j++) {
            float weight = weights[(SIDE - 1 - i) * SIDE + SIDE - 1 - j];
            #pragma unroll
            for (int k = 0; k < RUN; k++)
                sums[k] += weight * tile[y * RUN + k + i][x + j];
        }
    }

    #pragma unroll
    for (int k = 0; k < RUN; k++) {
        long row = top + y * RUN + k;
        if (row < rows && left + x < columns)
            result[row * columns + left + x] = sums[k];
    }
}
