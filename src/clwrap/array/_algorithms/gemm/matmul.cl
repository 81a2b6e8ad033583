
// A group takes one block of one product, and one part of the inner axis. If there are several
// parts, `out` is scratch memory with a stack of products for each, which matmul_sum.cl adds up.
KERNEL(global const uchar *left_memory, long left_offset,
       global const uchar *right_memory, long right_offset,
       global uchar *out_memory, long out_offset,
       FACTOR(alpha, alpha_imag), FACTOR(beta, beta_imag),
       long left_batch, index_t left_row, index_t left_column,     // strides
       long right_batch, index_t right_row, index_t right_column,  // strides
       long out_batch, index_t out_row, index_t out_column,        // strides
       uint batches, index_t rows, index_t columns, index_t depth,
       uint blocks_down, uint blocks_across, index_t chunk) {
    uint group = get_group_id(0);
    uint product = group / blocks_across / blocks_down, batch = product % batches;
    index_t row = (index_t)(group / blocks_across % blocks_down) * HEIGHT;
    index_t column = (index_t)(group % blocks_across) * WIDTH;
    index_t step = (index_t)(product / batches) * chunk;
    global const T *left = (global const T *)left_memory + left_offset + batch * left_batch;
    global const T *right = (global const T *)right_memory + right_offset + batch * right_batch;
    global T *out = (global T *)out_memory + out_offset + product * out_batch;

    Block block;
    block.left.first = left + row * left_row + step * left_column;
    block.left.count = min(rows - row, (index_t)HEIGHT);
    block.left.line_stride = left_row;
    block.left.step_stride = left_column;
    block.right.first = right + column * right_column + step * right_row;
    block.right.count = min(columns - column, (index_t)WIDTH);
    block.right.line_stride = right_column;
    block.right.step_stride = right_row;
    block.depth = min(depth - step, chunk);
    block.out = out + row * out_row + column * out_column;
    block.row_stride = out_row;
    block.column_stride = OUT_DENSE ? 1 : out_column;  // a known stride makes the stores cheaper
    block.alpha = FACTOR_OF(alpha, alpha_imag);
    block.beta = FACTOR_OF(beta, beta_imag);
#if TILED
    local Run left_tile[LEFT_TILE], right_tile[RIGHT_TILE];
    multiply_tiles(&block, left_tile, right_tile);
#else
    multiply_panels(&block);
#endif
}
