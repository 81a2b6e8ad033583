// Defines: VECTOR, a vector of uint; ROWS. The number of vectors is a power of two.

#define LANES (sizeof(VECTOR) / sizeof(uint))

uint sum_of_lanes(const VECTOR *vector) {
    union { VECTOR whole; uint lanes[LANES]; } parts = {*vector};
    uint sum = 0;
    for (uint lane = 0; lane < LANES; lane++)
        sum += parts.lanes[lane];
    return sum;
}

// Interleaved, for GPUs: neighbouring work-items touch neighbouring vectors. A work-group covers
// ROWS rows and ends, and the stream of groups wraps around the working set. A group that looped
// over a part of its own would find that part in its cache, whatever the size of the whole.

uint first_index(void) {
    return get_group_id(0) * get_local_size(0) * ROWS + get_local_id(0);
}

kernel void read_interleaved(global const VECTOR *restrict data, global uint *restrict sums,
                             uint index_mask, uint sum_mask) {
    uint first = first_index(), row_length = get_local_size(0);
    VECTOR sum = 0;
#pragma unroll
    for (uint row = 0; row < ROWS; row++)
        sum += data[(first + row * row_length) & index_mask];
    sums[get_global_id(0) & sum_mask] = sum_of_lanes(&sum);
}

kernel void write_interleaved(global VECTOR *data, uint key, uint index_mask) {
    uint first = first_index(), row_length = get_local_size(0);
#pragma unroll
    for (uint row = 0; row < ROWS; row++) {
        uint index = (first + row * row_length) & index_mask;
        data[index] = (VECTOR)(index ^ key);
    }
}

// Sliced, for CPUs: each core has one work-item, which passes over its own slice again and again.
// Adding `zero` to the pointer hides from the compiler that the passes are all the same.

// Some cores need several streams of addresses to reach their peak. So each reads several parts of
// its slice at once, four vectors of each in turn.
#define STREAMS 4
#define STEP (4 * STREAMS)

uint slice_start(uint vectors, ulong item) {
    return vectors / STEP * item / get_global_size(0) * STEP;
}

kernel void read_sliced(global const VECTOR *data, global uint *sums,
                        uint vectors, uint passes, uint zero) {
    size_t item = get_global_id(0);
    size_t start = slice_start(vectors, item);
    size_t part = (slice_start(vectors, item + 1) - start) / STREAMS;
    VECTOR latest = 0;
    for (uint pass = 0; pass < passes; pass++) {
        // Each pass starts from the one before, times zero, so that none can be left out.
        VECTOR a = latest & zero, b = 0, c = 0, d = 0;
        for (size_t index = start; index < start + part; index += 4) {
#pragma unroll
            for (uint stream = 0; stream < STREAMS; stream++) {
                global const VECTOR *four = data + index + stream * part;
                a += four[0];
                b += four[1];
                c += four[2];
                d += four[3];
            }
        }
        latest = a + b + c + d;
        data += zero;
    }
    sums[item] = sum_of_lanes(&latest);
}

kernel void write_sliced(global VECTOR *data, uint key, uint vectors, uint passes, uint zero) {
    size_t item = get_global_id(0);
    uint start = slice_start(vectors, item), end = slice_start(vectors, item + 1);
    for (uint pass = 0; pass < passes; pass++) {
        for (uint index = start; index < end; index++)
            data[index] = (VECTOR)(index ^ key);
        data += zero;
    }
}
