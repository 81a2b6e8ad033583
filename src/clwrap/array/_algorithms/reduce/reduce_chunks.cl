// For CPUs: a work item walks through one part of memory with LANES totals, in loops that the
// compiler turns into vector instructions. The totals share one line or, if ACROSS, each has its own.
// GET and PUT copy a total from and to a lane.
KERNEL(PARAMETERS, index_t length, index_t chunk, index_t parts, index_t columns) {
    index_t item = get_group_id(0), blocks = ACROSS ? (columns + LANES - 1) / LANES : 1;
    index_t left = item % blocks * LANES, part = item / blocks % parts;
    index_t count = min(chunk, length - part * chunk);
    struct { LANE_ARRAYS } totals;
    Values values;
    UNIFORMS(values)
    Total total = clwrap_identity(&values), leaf;
    Place start;
    LOCATE(start, item / blocks / parts)
    MOVE1(start, part)
    index_t width = ACROSS ? min((index_t)LANES, columns - left) : clamp(count, 1L, (long)LANES);
    for (index_t k = 0; k < width; k++) { PUT(totals, k, total) }
#if ACROSS
    MOVE2(start, left)
    for (index_t step = 0; step < count; step++) {
        for (index_t k = 0; k < width; k++) {
            Place column = start;
            MOVE2(column, k)
            MAP(leaf, column, step)
            GET(total, totals, k)
            total = clwrap_combine(&values, total, leaf);
            PUT(totals, k, total)
        }
    }
    for (index_t k = 0; k < width; k++) {
        Place column = start;
        MOVE2(column, k)
        GET(total, totals, k)
        clwrap_apply(&values, total);
        WRITE(values, column)
    }
#else
    for (index_t step = 0; step < count; step += LANES) {
        index_t left_over = min((index_t)LANES, count - step);
        for (index_t k = 0; k < left_over; k++) {
            MAP(leaf, start, step + k)
            GET(total, totals, k)
            total = clwrap_combine(&values, total, leaf);
            PUT(totals, k, total)
        }
    }
    while (width > 1) {
        index_t kept = (width + 1) / 2;
        for (index_t k = kept; k < width; k++) {
            GET(total, totals, k - kept)
            GET(leaf, totals, k)
            total = clwrap_combine(&values, total, leaf);
            PUT(totals, k - kept, total)
        }
        width = kept;
    }
    GET(total, totals, 0)
    clwrap_apply(&values, total);
    WRITE(values, start)
#endif
}
