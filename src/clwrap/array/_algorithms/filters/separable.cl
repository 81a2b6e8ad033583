// A filter along the middle axis of (outer, length, inner), for a GPU. A work item slides a window
// of registers over RUN results, so it loads each element once for all of them.

// Fills `values` with the `count` elements from `first` on, but at most RUN.
static void fetch(Value *values, global const Source *line, Index first, int count, Index length,
                  Index inner, Value cval) {
    if (first >= 0 && first + RUN <= length) {
        global const Source *start = line + first * inner;
        UNROLLED for (int j = 0; j < RUN; j++)
            if (j < count) values[j] = LOAD(start, j * inner);
        return;
    }
    UNROLLED for (int j = 0; j < RUN; j++) {
        Index i = source_index(first + j, length);
        if (j < count) values[j] = IS_CONSTANT && i != first + j ? cval : LOAD(line, i * inner);
    }
}

KERNEL(global const uchar *x_memory, long x_offset, global uchar *y_memory, long y_offset,
       global const uchar *weights_memory, long weights_offset, Value cval, int taps, int before,
       Index items, Index length, Index inner) {
    global const Value *weights = (global const Value *)weights_memory + weights_offset;
    Index item = get_global_id(0);
    if (item >= items) return;
    if (IS_LAST_AXIS) inner = 1;
    Index runs = (length + RUN - 1) / RUN, run = item / inner, outer = run / runs;
    Index first = (run - outer * runs) * RUN, start = outer * length * inner + (item - run * inner);
    global const Source *line = (global const Source *)x_memory + x_offset + start;

    Value window[2 * RUN - 1], totals[RUN];
    UNROLLED for (int j = 0; j < RUN; j++) totals[j] = IDENTITY, window[RUN - 1 + j] = 0;
    fetch(window, line, first - before, RUN - 1, length, inner, cval);
    for (int tap = 0; tap < taps; tap += RUN) {
        fetch(window + RUN - 1, line, first - before + tap + RUN - 1, taps - tap, length, inner, cval);
        UNROLLED for (int t = 0; t < RUN; t++) {
            if (tap + t >= taps) continue;
            Value weight = HAS_WEIGHTS ? weights[tap + t] : 0;
            UNROLLED for (int j = 0; j < RUN; j++) totals[j] = FOLD(totals[j], window[t + j], weight);
        }
        UNROLLED for (int j = 0; j < RUN - 1; j++) window[j] = window[RUN + j];
    }

    global Target *results = (global Target *)y_memory + y_offset + start + first * inner;
    UNROLLED for (int j = 0; j < RUN; j++)
        if (first + j < length) store_total(totals[j], taps, results + j * inner);
}
