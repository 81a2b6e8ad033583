// A group scans one part of one line, a tile at a time. It loads and stores with neighbouring work
// items on neighbouring elements. In between, each scans a run of RUN elements in local memory.
// RUN is odd, so that the runs start in different banks. `carries` is as in scan_chunks.cl.
#define TILE (GROUP * RUN)
#define STEP(k) (first + (k) * GROUP + item)
// Past the end, a work item loads its first element again. A branch would make each load wait.
#define LOAD(values)                                       \
    if (STEP(0) < count) {                                 \
        UNROLLED for (int k = 0; k < RUN; k++) {           \
            Place place = start;                           \
            MOVE0(place, STEP(STEP(k) < count ? k : 0))    \
            READ(values[k], place)                         \
        }                                                  \
    }

// Afterwards `sums` has, for each work item, the total of the values up to its own.
static void clwrap_scan_group(Total value, local Total *sums) {
    uint item = get_local_id(0);
    sums[item] = value;
    SYNC;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (item >= distance) value = clwrap_combine(sums[item - distance], value);
        SYNC;
        sums[item] = value;
        SYNC;
    }
}

KERNEL(PARAMETERS, index_t lines, index_t length, index_t chunk, index_t parts,
       global uchar *carry_bytes, int totals_only) {
    local Total tile[TILE], sums[GROUP];
    global Total *carries = (global Total *)carry_bytes;
    int item = get_local_id(0);
    index_t group = get_group_id(0), line = group / parts, part = group - line * parts;
    index_t count = min(chunk, length - part * chunk);
    Place start;
    LOCATE(start, line)
    MOVE0(start, part * chunk)
    Total carry = part > 0 && !totals_only ? carries[group - 1] : clwrap_identity();
    // Where the order does not matter, a total needs no tiles.
    bool is_unordered = COMMUTES && totals_only;

    for (index_t first = 0; first < count; first += TILE) {
        Values inputs[RUN];
        Total run[RUN];
        LOAD(inputs)
        UNROLLED for (int k = 0; k < RUN; k++) {
            run[k] = clwrap_identity();
            if (STEP(k) < count) clwrap_compute(&inputs[k]), run[k] = clwrap_map(&inputs[k]);
        }
        if (is_unordered) {
            UNROLLED for (int k = 1; k < RUN; k++) run[0] = clwrap_combine(run[0], run[k]);
            carry = clwrap_combine(carry, run[0]);
            continue;
        }
        UNROLLED for (int k = 0; k < RUN; k++) tile[k * GROUP + item] = run[k];
        SYNC;
        run[0] = tile[item * RUN];
        UNROLLED for (int k = 1; k < RUN; k++)
            run[k] = clwrap_combine(run[k - 1], tile[item * RUN + k]);
        clwrap_scan_group(run[RUN - 1], sums);
        Total before = item > 0 ? clwrap_combine(carry, sums[item - 1]) : carry;
        carry = clwrap_combine(carry, sums[GROUP - 1]);
        UNROLLED for (int k = 0; k < RUN - EXCLUSIVE; k++)
            tile[item * RUN + k + EXCLUSIVE] = clwrap_combine(before, run[k]);
        // Stored last, since PoCL 7.1 reloads run[0] from this slot of `tile`.
        if (EXCLUSIVE) tile[item * RUN] = before;
        SYNC;
        if (!totals_only) {
            Values values[RUN];
            LOAD(values)
            UNROLLED for (int k = 0; k < RUN; k++) {
                if (STEP(k) < count) {
                    Place place = start;
                    MOVE0(place, STEP(k))
                    clwrap_compute(&values[k]);
                    clwrap_apply(&values[k], tile[k * GROUP + item]);
                    WRITE(values[k], place)
                }
            }
        }
        SYNC;
    }
    if (is_unordered) {
        clwrap_scan_group(carry, sums);
        carry = sums[GROUP - 1];
    }
    if (totals_only && item == 0) carries[group] = carry;
}
