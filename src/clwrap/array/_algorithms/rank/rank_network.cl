// For small windows. A work item reads the PLACES that a tile's windows cover, and a network of
// minima and maxima selects from them in registers.
constant short places[PLACES][NDIM] = {PLACE_LIST};
constant short spans[NDIM] = {SPAN_LIST};

// A GPU keeps only those arrays in registers whose indices are constants. A CPU has its stack.
#if LANES == 1
#define UNROLLED_ON_GPU UNROLLED
#else
#define UNROLLED_ON_GPU _Pragma("nounroll")
#endif

KERNEL(global const uchar *memory, long offset, global uchar *out_memory, long out_offset,
       Bits cval, PARAMETERS(length), PARAMETERS(before)) {
    global const Bits *x = (global const Bits *)memory + offset;
    const index_t lengths[] = {VALUES(length)}, befores[] = {VALUES(before)};
    index_t strides[NDIM], corner[NDIM], start[NDIM];
    strides[LAST] = 1;
    UNROLLED for (int axis = LAST; axis > 0; axis--) strides[axis - 1] = strides[axis] * lengths[axis];

    for (int round = 0; round < ROUNDS && locate(TILE_OF(round), lengths, corner); round++) {
        bool is_inside = true;
        UNROLLED for (int axis = 0; axis < NDIM; axis++) {
            start[axis] = corner[axis] - befores[axis];
            is_inside &= start[axis] >= 0 && start[axis] + spans[axis] <= lengths[axis];
        }
        Keys v[PLACES];
        if (is_inside) {
            global const Bits *first = x + flat_index(start, lengths);
            UNROLLED for (int k = 0; k < PLACES; k++) {
                index_t row = 0;
                UNROLLED for (int axis = 0; axis < LAST; axis++) row += places[k][axis] * strides[axis];
                v[k] = keys_of(LOAD(first + row + places[k][LAST]));
            }
        } else {
            index_t sources[NDIM][LONGEST_SPAN];  // negative for `cval`
            UNROLLED for (int axis = 0; axis < NDIM; axis++)
                UNROLLED_ON_GPU for (int i = 0; i < LONGEST_SPAN; i++)  // AMD needs a fixed count
                    if (i < spans[axis])
                        sources[axis][i] = source_of(start[axis] + i, lengths[axis]) * strides[axis];
            UNROLLED_ON_GPU for (int k = 0; k < PLACES; k++) {
                index_t row = 0, signs = 0;
                UNROLLED for (int axis = 0; axis < LAST; axis++) {
                    row += sources[axis][places[k][axis]];
                    signs |= sources[axis][places[k][axis]];
                }
                Bits lanes[LANES];
                UNROLLED for (int lane = 0; lane < LANES; lane++) {
                    index_t column = sources[LAST][places[k][LAST] + lane];
                    lanes[lane] = (signs | column) < 0 ? cval : x[row + column];
                }
                v[k] = keys_of(LOAD(lanes));
            }
        }

        NETWORK
        Keys results[RUN] = {RESULTS};
        global Bits *out = (global Bits *)out_memory + out_offset + flat_index(corner, lengths);
        UNROLLED for (int k = 0; k < RUN; k++)
            if (corner[RUN_AXIS] + k < lengths[RUN_AXIS])
                store_elements(results[k], out + k * strides[RUN_AXIS], lengths[LAST] - corner[LAST]);
    }
}
