// Three levels keep work items from queueing for a popular bin. Each has a running total while its
// bin repeats. A group has a table in local memory. Only then comes the table in global memory.
//
// If the bins fit, the local table has `copies` of each, among which neighbours choose differently.
// If not, it IS_CACHE: a slot belongs to the first bin that asks for it, and the others go past.
// The cache costs more than it saves if bins rarely repeat, so a group first looks at a sample.

#define NO_BIN UINT_MAX
#define SLOT(bin, start) ((mul_hi((bin) * 0x9E3779B1u, (uint)SLOTS) + (start)) % SLOTS)
#define NO_CACHE UINT_MAX
#define FEWEST_REPEATS (GROUP / 64)

// Were it static, its pointers could become constants, which PoCL 3.1 takes for other memory.
void clwrap_deposit(
    global Stored *sums, local Total *table, local uint *owners, uint start, uint bin, Total total
) {
    if (bin == NO_BIN) return;
#if IS_CACHE
    uint slot = SLOT(bin, start);
    uint owner = start == NO_CACHE ? NO_BIN - 1 : atomic_cmpxchg(owners + slot, NO_BIN, bin);
    if (owner == NO_BIN || owner == bin) clwrap_merge_local(table + slot, total);
    else clwrap_merge_global(sums + bin, total);
#else
    clwrap_merge_local(table + start + bin, total);
#endif
}

KERNEL(PARAMETERS, index_t count, int rounds, uint bins, uint copies, uint pitch) {
    local Total table[SLOTS], last_totals[GROUP];
    local uint owners[IS_CACHE ? SLOTS : 1], common_bin, repeats;
    uint item = get_local_id(0), start = (item & (copies - 1)) * pitch;
    Values uniforms;
    UNIFORMS(uniforms)
    for (uint slot = item; slot < (IS_CACHE ? SLOTS : copies * pitch); slot += GROUP) {
        table[slot] = clwrap_identity(&uniforms);
        if (IS_CACHE) owners[slot] = NO_BIN;
    }
    if (item == 0) repeats = 0;
    SYNC;

    index_t first = (index_t)get_group_id(0) * rounds * (GROUP * UNROLL) + item;
#if IS_CACHE
    Values sample;
    Place sampled;
    LOCATE(sampled, min(first + (index_t)(item % rounds) * (GROUP * UNROLL), count - 1))
    READ(sample, sampled)
    clwrap_compute(&sample);
    uint seen = sample.bin_;
    if ((ulong)sample.bin_ < bins && atomic_cmpxchg(owners + SLOT(seen, 0), NO_BIN, seen) == seen) {
        atomic_inc(&repeats);
    }
    SYNC;
    if (repeats < FEWEST_REPEATS) start = NO_CACHE;
#endif

    uint bin = NO_BIN;
    Total total = clwrap_identity(&uniforms);
    for (int left = rounds; left; left--, first += GROUP * UNROLL) {
        Values values[UNROLL];
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            Place place;
            LOCATE(place, min(first + k * GROUP, count - 1))
            READ(values[k], place)
        }
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            clwrap_compute(&values[k]);
            if (first + k * GROUP >= count || (ulong)values[k].bin_ >= bins) continue;
            Total term = clwrap_map(&values[k]);
            if ((uint)values[k].bin_ == bin) {
                total = clwrap_combine(&uniforms, total, term);
            } else {
                clwrap_deposit(uniforms.sums_, table, owners, start, bin, total);
                bin = values[k].bin_;
                total = term;
            }
        }
    }

    // The items that have ended in the same bin as the first combine their totals in a tree.
    if (item == 0) common_bin = bin;
    SYNC;
    bool is_common = bin == common_bin;
    last_totals[item] = is_common ? total : clwrap_identity(&uniforms);
    for (uint step = GROUP / 2; step; step /= 2) {
        SYNC;
        if (item < step) {
            Total other = last_totals[item + step];
            last_totals[item] = clwrap_combine(&uniforms, last_totals[item], other);
        }
    }
    SYNC;
    if (is_common) total = last_totals[0];
    clwrap_deposit(uniforms.sums_, table, owners, start, is_common && item ? NO_BIN : bin, total);
    SYNC;

    for (uint slot = item; slot < (IS_CACHE ? SLOTS : bins); slot += GROUP) {
        total = table[slot];
        for (uint copy = 1; !IS_CACHE && copy < copies; copy++) {
            total = clwrap_combine(&uniforms, total, table[copy * pitch + slot]);
        }
        if (AS_INTEGER(total) != AS_INTEGER(clwrap_identity(&uniforms))) {
            clwrap_merge_global(uniforms.sums_ + (IS_CACHE ? owners[slot] : slot), total);
        }
    }
}
