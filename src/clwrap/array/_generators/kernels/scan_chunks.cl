// A work item scans one part of one line, element by element. This suits CPUs, and on a GPU lines
// that lie across memory. With `totals_only`, it writes its part's total to `carries`. Without,
// it reads the total of the earlier parts from there.
KERNEL(PARAMETERS, index_t lines, index_t length, index_t chunk, index_t parts,
       global uchar *carry_bytes, int totals_only) {
    index_t item = (index_t)get_group_id(0) * GROUP + (index_t)get_local_id(0);
    if (item >= lines * parts) return;
    global Total *carries = (global Total *)carry_bytes;
    index_t part = item / lines, count = min(chunk, length - part * chunk);
    Place start;
    LOCATE(start, item - part * lines)
    MOVE0(start, part * chunk)
    Total total = clwrap_identity();
    if (totals_only) {
        for (index_t step = 0; step < count; step++) {
            Total leaf;
            MAP(leaf, start, step)
            total = clwrap_combine(total, leaf);
        }
        carries[item] = total;
        return;
    }
    if (part > 0) total = carries[item - lines];
    for (index_t step = 0; step < count; step += UNROLL) {
        Values values[UNROLL];
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            Place place = start;
            MOVE0(place, step + k)
            if (step + k < count) READ(values[k], place)
        }
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            if (step + k < count) {
                Place place = start;
                MOVE0(place, step + k)
                clwrap_compute(&values[k]);
                Total before = total;
                total = clwrap_combine(before, clwrap_map(&values[k]));
                clwrap_apply(&values[k], EXCLUSIVE ? before : total);
                WRITE(values[k], place)
            }
        }
    }
}
