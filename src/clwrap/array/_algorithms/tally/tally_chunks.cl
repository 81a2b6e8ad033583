// Each work item walks through a chunk, with a table of its own. The first has the result's.
KERNEL(
    global uchar *spare, long offset, PARAMETERS, index_t count, index_t chunk, long bins, long pitch
) {
    index_t part = get_global_id(0), end = min(count, (part + 1) * chunk);
    Values values;
    UNIFORMS(values)
    global Total *table = values.sums_;
    if (part) {
        table = (global Total *)spare + offset + (part - 1) * pitch;
        for (long bin = 0; bin < bins; bin++) table[bin] = clwrap_identity(&values);
    }
    for (index_t index = part * chunk; index < end; index++) {
        Place place;
        LOCATE(place, index)
        READ(values, place)
        clwrap_compute(&values);
        if ((ulong)values.bin_ < (ulong)bins) {
            table[values.bin_] = clwrap_combine(&values, table[values.bin_], clwrap_map(&values));
        }
    }
}
