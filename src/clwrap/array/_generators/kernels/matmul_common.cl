// What both kernels for a matrix product share. A group works on one block of one product's result,
// and on one part of the inner axis. The result has an axis for those parts, before all others.
#define MATMUL_PARAMETERS                                                                  \
    global const uchar *left_memory, long left_offset, global const uchar *right_memory,   \
        long right_offset, global uchar *result_memory, long left_batch, index_t left_row, \
        index_t left_step, long right_batch, index_t right_step, index_t right_column,     \
        index_t rows, index_t columns, index_t depth, index_t chunk, uint batches,         \
        uint blocks_down, uint blocks_across

// Afterwards the pointers and the lengths are the block's own.
#define FIND_BLOCK(height, width)                                                              \
    uint group = get_group_id(0), layer = group / blocks_across / blocks_down;                 \
    index_t top = (index_t)(group / blocks_across % blocks_down) * (height);                   \
    index_t edge = (index_t)(group % blocks_across) * (width), start = layer / batches * chunk; \
    global const T *left = (global const T *)left_memory + left_offset +                       \
                           layer % batches * left_batch + top * left_row + start * left_step;  \
    global const T *right = (global const T *)right_memory + right_offset +                    \
                            layer % batches * right_batch + start * right_step + edge * right_column; \
    global T *result = (global T *)result_memory + ((long)layer * rows + top) * columns + edge; \
    index_t pitch = columns;                                                                   \
    rows -= top, columns -= edge, depth = min(chunk, depth - start);

