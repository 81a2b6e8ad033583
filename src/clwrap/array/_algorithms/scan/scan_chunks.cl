// A work item scans one part of one line, RUN elements at a time. This suits CPUs, and on a GPU
// lines that lie across memory. planner.py explains the tree and NESTED.
KERNEL(PARAMETERS, index_t lines, index_t length, index_t chunk, index_t parts,
       global uchar *tree_bytes, long tree_offset, int totals_only) {
    index_t item = (index_t)get_group_id(0) * GROUP + (index_t)get_local_id(0);
    if (item >= lines * parts) return;
    global Total *tree = (global Total *)tree_bytes;
    index_t part = item / lines, line = item - part * lines;
    index_t count = min(chunk, length - part * chunk);
    Place start;
    LOCATE(start, line)
    MOVE0(start, part * chunk)
    Values uniforms;
    UNIFORMS(uniforms)
    Total total = clwrap_identity(&uniforms);
    if (totals_only) {
#if NESTED
        // Intel's CPU driver would regroup this sum, which must round as the one below does.
#pragma clang loop vectorize(disable)
#endif
        for (index_t step = 0; step < count; step++) {
            Total leaf;
            MAP(leaf, start, step)
            total = clwrap_combine(&uniforms, total, leaf);
        }
        tree[item] = total;
        return;
    }
#if !NESTED
    for (index_t end = part; end > 0; end &= end - 1)
        total = clwrap_combine(&uniforms, tree[(end - 1) * lines + line], total);
#endif
    for (index_t step = 0; step < count; step += RUN) {
        Values values[RUN];
        Total run[RUN], previous = total;
        // Past the end, this loads the last element again. A branch would make each load wait.
        UNROLLED for (int k = 0; k < RUN; k++) {
            Place place = start;
            MOVE0(place, min(step + k, count - 1))
            READ(values[k], place)
        }
        UNROLLED for (int k = 0; k < RUN; k++) {
            Total before = total;
            clwrap_compute(&values[k]);
            total = clwrap_combine(&uniforms, before, clwrap_map(&values[k]));
            run[k] = EXCLUSIVE ? before : total;
        }
#if NESTED
        for (index_t end = part; end > 0; end &= end - 1) {
            Total earlier = tree[(end - 1) * lines + line];
            UNROLLED for (int k = 0; k < RUN; k++)
                run[k] = clwrap_combine(&uniforms, earlier, run[k]);
            if (GIVES_PREVIOUS) previous = clwrap_combine(&uniforms, earlier, previous);
        }
#endif
        UNROLLED for (int k = 0; k < RUN; k++) {
            if (step + k < count) {
                Place place = start;
                MOVE0(place, step + k)
#if GIVES_PREVIOUS
                clwrap_apply(&values[k], run[k], previous);
                previous = run[k];
#else
                clwrap_apply(&values[k], run[k]);
#endif
                WRITE(values[k], place)
            }
        }
    }
}
