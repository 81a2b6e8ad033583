// Gives each pixel its region's label. `place` is where it is in the padded image.

// `totals` has the number of roots up to the end of each word.
static uint label_of(Values *v, uint run) {
    uint root = v->parents_[v->parents_[run]];
    return v->totals_[root / RUNS] - popcount(v->roots_[root / RUNS] >> root % RUNS >> 1);
}

KERNEL(PARAMETERS, index_t count, index_t columns) {
    Values values;
    Place place;
#if CHUNK
    // On a CPU, an item walks through a chunk, by the pixels that share both a row and a word.
    index_t at = (index_t)get_group_id(0) * CHUNK, end = min(count, at + CHUNK);
    for (index_t row = at / columns, column = at % columns; at < end; row++, column = 0) {
        LOCATE(place, row)
        MOVE0(place, column)
        for (index_t stop = min(end, at + columns - column); at < stop;) {
            READ(values, place)
            uint word = values.place_ / 32, bit = values.place_ % 32, all = values.bits_[word];
            uint length = min((index_t)(32 - bit), stop - at);
            uint pixels = all >> bit & ~0u >> (32 - length);
            uint run = word * RUNS + clwrap_run_at(all, bit + clwrap_lowest_bit(pixels));
            // Each run's label spreads over all later lanes, which takes no branch on a pixel.
            int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            uint16 low = 0, high = 0;
            for (uint starts = clwrap_starts(pixels); starts; starts &= starts - 1) {
                int start = clwrap_lowest_bit(starts);
                uint16 label = label_of(&values, run++);
                low = lanes >= start ? label : low;
                high = lanes >= start - 16 ? label : high;
            }
            uint16 labels[2] = {
                low & -((uint16)pixels >> as_uint16(lanes) & 1),
                high & -((uint16)(pixels >> 16) >> as_uint16(lanes) & 1),
            };
#define WRITE_LABELS(count)                 \
    for (uint k = 0; k < count; k++) {      \
        values.out_ = ((uint *)labels)[k];  \
        WRITE(values, place)                \
        MOVE0(place, 1)                     \
    }
            if (length == 32) WRITE_LABELS(32)
            else WRITE_LABELS(length)
            at += length;
        }
    }
#else
    index_t first = (index_t)get_group_id(0) * (GROUP * UNROLL) + (index_t)get_local_id(0);
    uint labels[UNROLL];
    UNROLLED for (int k = 0; k < UNROLL; k++) {
        LOCATE(place, min(first + k * GROUP, count - 1))
        READ(values, place)
        uint word = values.place_ / 32, bit = values.place_ % 32, pixels = values.bits_[word];
        labels[k] = pixels >> bit & 1 ? label_of(&values, word * RUNS + clwrap_run_at(pixels, bit)) : 0;
    }
    UNROLLED for (int k = 0; k < UNROLL; k++) {
        if (first + k * GROUP >= count) return;
        LOCATE(place, first + k * GROUP)
        values.out_ = labels[k];
        WRITE(values, place)
    }
#endif
}
