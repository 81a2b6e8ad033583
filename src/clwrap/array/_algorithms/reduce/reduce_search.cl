// For argmax and argmin on CPUs, in place of reduce_chunks.cl where a line runs along memory. A work
// item lays out its part in rows of 16, and finds the row of each column's first extreme. The
// vectors are explicit, since the drivers' own are several times slower here.
KERNEL(PARAMETERS, index_t length, index_t chunk, index_t parts, index_t columns) {
    index_t item = get_group_id(0), part = item % parts, count = min(chunk, length - part * chunk);
    Place start;
    LOCATE(start, item / parts)
    MOVE1(start, part)
    Values values;
    UNIFORMS(values)
    Total total = clwrap_identity(&values), leaf;
    union { Value each[CHUNK]; Value16 rows[CHUNK / 16]; } seen;
    index_t rows = (count + 15) / 16;
    seen.rows[rows - 1] = (Value16)(total.value);
    for (index_t step = 0; step < count; step++) {
        MAP(leaf, start, step)
        seen.each[step] = leaf.value;
    }

    // A Row is an integer as wide as a Value. Nothing wins against a NaN.
    Value16 extremes = seen.rows[0];
    union { Row each[16]; Row16 all; } found = {.all = (Row16)(0)};
    for (index_t row = 1; row < rows; row++) {
        Value16 next = seen.rows[row];
        Row16 wins = ~(extremes KEEPS_AGAINST next) & ~IS_NAN(extremes);
        extremes = wins ? next : extremes;
        found.all = wins ? (Row16)((Row)row) : found.all;
    }
    for (index_t column = 0; column < min(count, (index_t)16); column++) {
        index_t step = 16 * found.each[column] + column;
        MAP(leaf, start, step)
        leaf.value = seen.each[step];  // computing it again might round in another way
        total = clwrap_combine(&values, total, leaf);
    }

    clwrap_apply(&values, total);
    WRITE(values, start)
}
