// For CPUs: a work item walks through one part of memory with LANES totals, in loops that the
// compiler turns into vector instructions. The totals share one line or, if ACROSS, each has its own.
KERNEL(PARAMETERS, index_t length, index_t chunk, index_t parts, index_t columns) {
    index_t item = get_group_id(0), blocks = ACROSS ? (columns + LANES - 1) / LANES : 1;
    index_t left = item % blocks * LANES, part = item / blocks % parts;
    index_t count = min(chunk, length - part * chunk);
    Total totals[LANES];
    Place start;
    Values values;
    LOCATE(start, item / blocks / parts)
    MOVE1(start, part)
    UNIFORMS(values)
    index_t width = ACROSS ? min((index_t)LANES, columns - left) : clamp(count, 1L, (long)LANES);
    for (index_t k = 0; k < width; k++) totals[k] = clwrap_identity();
#if ACROSS
    MOVE2(start, left)
    for (index_t step = 0; step < count; step++) {
        for (index_t k = 0; k < width; k++) {
            Total leaf;
            Place column = start;
            MOVE2(column, k)
            MAP(leaf, column, step)
            totals[k] = clwrap_combine(totals[k], leaf);
        }
    }
    for (index_t k = 0; k < width; k++) {
        Place column = start;
        MOVE2(column, k)
        clwrap_apply(&values, totals[k]);
        WRITE(values, column)
    }
#else
    for (index_t step = 0; step < count; step += LANES) {
        index_t left_over = min((index_t)LANES, count - step);
        for (index_t k = 0; k < left_over; k++) {
            Total leaf;
            MAP(leaf, start, step + k)
            totals[k] = clwrap_combine(totals[k], leaf);
        }
    }
    while (width > 1) {
        index_t kept = (width + 1) / 2;
        for (index_t k = kept; k < width; k++)
            totals[k - kept] = clwrap_combine(totals[k - kept], totals[k]);
        width = kept;
    }
    clwrap_apply(&values, totals[0]);
    WRITE(values, start)
#endif
}
