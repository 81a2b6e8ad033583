// Copies some contiguous arrays side by side into the rows of a result. The groups of one y share a
// piece. `starts` has the column at which each piece starts, and then the length of a row.
#define UNROLL 4

KERNEL(EACH_PIECE(DECLARE) global uchar *result_memory, long result_offset,
       global const uchar *start_bytes, long start_offset, int first_piece, long rows, long pitch) {
    global const Bits *piece = 0;
    switch (get_group_id(1)) { EACH_PIECE(SELECT) }
    global const long *starts = (global const long *)start_bytes + first_piece + get_group_id(1);
    global Bits *result = (global Bits *)result_memory + result_offset + starts[0];
    index_t width = starts[1] - starts[0], count = width * rows;
#if CHUNK
    // On a CPU, a work item copies a chunk, one row's part of it at a time.
    index_t at = get_group_id(0) * CHUNK, end = min(count, at + CHUNK);
    while (at < end) {
        index_t row = at / width, stop = min(end, (row + 1) * width);
        global Bits *shifted = result + row * (pitch - width);
        for (; at < stop; at++) shifted[at] = piece[at];
    }
#else
    index_t step = (index_t)get_num_groups(0) * (GROUP * UNROLL);
    index_t first = (index_t)get_group_id(0) * (GROUP * UNROLL) + (index_t)get_local_id(0);
    for (; first < count; first += step) {
        Bits loaded[UNROLL];
        UNROLLED for (int k = 0; k < UNROLL; k++)
            if (first + k * GROUP < count) loaded[k] = piece[first + k * GROUP];
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            index_t i = first + k * GROUP, row = rows == 1 ? 0 : i / width;
            if (i < count) result[row * (pitch - width) + i] = loaded[k];
        }
    }
#endif
}
