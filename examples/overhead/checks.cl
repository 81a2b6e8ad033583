// Each job twice: with raw pointers, and with checked arrays.
#include <clwrap/array.h>

kernel void raw_copy(global const float *x, global float *y, long width) {
    long at = get_global_id(1) * width + get_global_id(0);
    y[at] = x[at];
}

kernel void checked_copy(ARRAY2(const float, x), ARRAY2(float, y)) {
    long row = get_global_id(1), column = get_global_id(0);
    AT2(y, row, column) = AT2(x, row, column);
}

kernel void raw_stencil(global const float *x, global float *y, long width) {
    long row = get_global_id(1), column = get_global_id(0), at = row * width + column;
    if (row > 0 && row < width - 1 && column > 0 && column < width - 1)
        y[at] = 0.25f * (x[at - width] + x[at + width] + x[at - 1] + x[at + 1]);
}

kernel void checked_stencil(ARRAY2(const float, x), ARRAY2(float, y)) {
    long row = get_global_id(1), column = get_global_id(0);
    if (row > 0 && row < SHAPE(x, 0) - 1 && column > 0 && column < SHAPE(x, 1) - 1)
        AT2(y, row, column) = 0.25f * (AT2(x, row - 1, column) + AT2(x, row + 1, column) +
                                       AT2(x, row, column - 1) + AT2(x, row, column + 1));
}

// Next to no work, so that the time is the launch's.
kernel void raw_first(global const float *x, global float *y) { y[0] = x[0]; }

kernel void checked_first(ARRAY2(const float, x), ARRAY2(float, y)) { AT2(y, 0, 0) = AT2(x, 0, 0); }
