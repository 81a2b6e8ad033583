// Interpolates a source on RANK of its axes, at a point for each element of a contiguous target. That
// is taken as planes, with rows along ROW_AXIS and `width` columns. A group takes a tile of a plane,
// whose samples then lie close together at any angle. A work item takes `run` elements of a column,
// and keeps the taps of the axes on which their points agree.
//
// The planner passes each short array as one parameter for each element. GATHER_ARRAYS declares these:
//   terms                for each interpolated axis, the TERMS doubles that make up a coordinate
//   shape, magics        the target's lengths, and their multipliers for QUOTIENT
//   tiles, tile_magics   the same for a plane's tiles
//   steps                the source's strides on the axes that are not interpolated, or else 0
//   lengths, strides     the source's, on the interpolated axes
//   point_strides        those of an array of coordinates

#if ORDER > 0 && (MODE_NEAREST || MODE_GRID_CONSTANT)
#define NOWHERE NAN  // in these modes, only a NaN has no place
#else
#define NOWHERE cval
#endif

#define PLUS_OFFSET(a) + offsets[a][k##a]
#define OR_IS_BEYOND(a) || first[a] + k##a < 0 || first[a] + k##a >= lengths[a]
#define TIMES_WEIGHT(a) * weights[a][k##a]

static index_t offset_of(const index_t *index, const index_t *strides) {
    index_t offset = 0;
    UNROLLED for (int b = 0; b < NDIM; b++) offset += index[b] * strides[b];
    return offset;
}

static void find_offsets(index_t first, index_t length, index_t stride, index_t *offsets) {
    if (first >= 0 && first + ORDER < length) {
        UNROLLED for (int k = 0; k < TAPS; k++) offsets[k] = (first + k) * stride;
    } else {
        UNROLLED for (int k = 0; k < TAPS; k++) offsets[k] = source_index(first + k, length) * stride;
    }
}

// At order 1 it rounds as SciPy's sum does, since halves are common there.
static Real weighted_sum(global const Source *source, index_t offsets[RANK][TAPS],
                         Real weights[RANK][TAPS], const index_t *first, const index_t *lengths,
                         Real cval) {
#if ORDER > 1
#pragma OPENCL FP_CONTRACT ON
#endif
    Real sum = 0;
    OVER_ALL_TAPS {
        Real sample = LOAD(source, (0 EACH_AXIS(PLUS_OFFSET)));
        if (MODE_GRID_CONSTANT && (false EACH_AXIS(OR_IS_BEYOND))) sample = cval;
        sum = ORDER == 0 ? sample : sum + sample EACH_AXIS(TIMES_WEIGHT);
    }
    return sum;
}

KERNEL(global const uchar *source_bytes, long source_offset, global uchar *target_bytes,
       long target_offset, global const uchar *point_bytes, long point_offset, Real cval,
       ARRAY_PARAMETERS, index_t width, int run, int tile_bits) {
    global const Source *source = (global const Source *)source_bytes + source_offset;
    global const Given *points = (global const Given *)point_bytes + point_offset;
    global Target *target = (global Target *)target_bytes + target_offset;
    GATHER_ARRAYS
    const int moved[] = {MOVED_AXES};

    index_t tile = get_group_id(0), band = QUOTIENT(tile, tiles[1], tile_magics[1]);
    index_t plane = QUOTIENT(band, tiles[0], tile_magics[0]), rows = shape[ROW_AXIS];
    int item = get_local_id(0), rows_at_once = GROUP >> tile_bits;
    index_t top = (band - plane * tiles[0]) * rows_at_once * run + (item >> tile_bits);
    index_t column = ((tile - band * tiles[1]) << tile_bits) + (item & ((1 << tile_bits) - 1));
    if (column >= width) return;

    index_t index[NDIM], rest = column;
    UNROLLED for (int b = NDIM - 1; b >= 0; b--) {
        if (b == ROW_AXIS) {
            rest = plane;
            continue;
        }
        index_t quotient = b == 0 || b == ROW_AXIS + 1 ? 0 : QUOTIENT(rest, shape[b], magics[b]);
        index[b] = rest - quotient * shape[b];
        rest = quotient;
    }

    index_t first[RANK], offsets[RANK][TAPS];
    Real weights[RANK][TAPS];
    bool has_taps[RANK];
    for (index_t row = top; row < min(rows, top + rows_at_once * run); row += rows_at_once) {
        index[ROW_AXIS] = row;
#if FROM_ARRAY
        Point point[RANK];  // all are loaded before a branch has to wait for one
        global const Given *given = points + offset_of(index, point_strides + 1);
        UNROLLED for (int a = 0; a < RANK; a++) point[a] = LOAD_POINT(given, a * point_strides[0]);
#endif
        bool has_place = true;
        UNROLLED for (int a = 0; a < RANK; a++) {
            bool follows_row = FROM_SCALES ? moved[a] == ROW_AXIS : ROWS_ARE_MOVED;
            if (row == top || follows_row) {
                const long *own = terms + a * TERMS;
#if FROM_MATRIX
                Coordinate c = FROM_BITS(own[TERMS - 1]);
                UNROLLED for (int b = 0; b < TERMS - 1; b++)
                    c = PLUS(c, TIMES(FROM_INTEGER(index[moved[b]]), FROM_BITS(own[b])));
#elif FROM_SCALES
                Coordinate c = PLUS(FROM_INTEGER(index[moved[a]]), FROM_BITS(own[0]));
                c = PLUS(TIMES(c, FROM_BITS(own[1])), FROM_BITS(own[2]));
#else
                Point c = point[a];
#endif
                has_taps[a] = FIND_TAPS(c, lengths[a], &first[a], weights[a]);
                if (has_taps[a]) find_offsets(first[a], lengths[a], strides[a], offsets[a]);
            }
            has_place &= has_taps[a];
        }

        Real value = NOWHERE;
        if (has_place) {
            global const Source *part = source + offset_of(index, steps);
            value = weighted_sum(part, offsets, weights, first, lengths, cval);
        }
        STORE(target, (plane * rows + row) * width + column, value)
    }
}
