// A group scans one part of one line, a tile at a time. It loads and stores with neighbouring work
// items on neighbouring elements. In between, each scans a run of RUN elements in local memory.
// RUN is odd, so that the runs start in different banks. planner.py explains the trees and NESTED.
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

// Makes a Fenwick tree of the work items' values. Its last node is the total of them all.
// PoCL 3.1 loses what a function writes to local memory, unless it is inlined.
__attribute__((always_inline)) static void clwrap_build_tree(Total value, local Total *tree) {
    uint item = get_local_id(0);
    tree[item] = value;
    SYNC;
    for (uint width = 1; width < GROUP; width *= 2) {
        if (((item + 1) & (2 * width - 1)) == 0)
            tree[item] = clwrap_combine(tree[item - width], tree[item]);
        SYNC;
    }
}

// Puts a total of earlier elements in front of a run, or else collects it in `before`.
static void clwrap_prepend(Total earlier, Total *run, Total *before) {
#if NESTED
    UNROLLED for (int k = 0; k < RUN; k++) run[k] = clwrap_combine(earlier, run[k]);
#else
    *before = clwrap_combine(earlier, *before);
#endif
}

KERNEL(PARAMETERS, index_t lines, index_t length, index_t chunk, index_t parts,
       global uchar *tree_bytes, long tree_offset, int totals_only) {
    local Total tile[TILE], item_tree[GROUP], earlier_parts[PART_BITS];
    int item = get_local_id(0);
    index_t group = get_group_id(0), line = group / parts, part = group - line * parts;
    index_t count = min(chunk, length - part * chunk);
    global Total *part_tree = (global Total *)tree_bytes;
    Place start;
    LOCATE(start, line)
    MOVE0(start, part * chunk)
    // Each bit of `part` stands for a node of the tree. The nearest node comes last.
    for (int bit = item; bit < PART_BITS && !totals_only; bit += GROUP) {
        index_t high = part >> bit;
        index_t node = (high << bit) - 1;
        if (high & 1) earlier_parts[popcount(high) - 1] = part_tree[node * lines + line];
    }
    Total earlier_tiles = clwrap_identity();
    // Where the order does not matter, a total needs no tiles.
    bool is_unordered = COMMUTES & !NESTED & (totals_only != 0);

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
            earlier_tiles = clwrap_combine(earlier_tiles, run[0]);
            continue;
        }
        UNROLLED for (int k = 0; k < RUN; k++) tile[k * GROUP + item] = run[k];
        SYNC;
        run[0] = tile[item * RUN];
        UNROLLED for (int k = 1; k < RUN; k++)
            run[k] = clwrap_combine(run[k - 1], tile[item * RUN + k]);
        clwrap_build_tree(run[RUN - 1], item_tree);
        if (!totals_only) {
            if (EXCLUSIVE) {
                UNROLLED for (int k = RUN - 1; k > 0; k--) run[k] = run[k - 1];
                run[0] = clwrap_identity();
            }
            Total before = clwrap_identity();
            for (int end = item; end > 0; end &= end - 1)
                clwrap_prepend(item_tree[end - 1], run, &before);
            clwrap_prepend(earlier_tiles, run, &before);
            for (int node = popcount(part) - 1; node >= 0; node--)
                clwrap_prepend(earlier_parts[node], run, &before);
            // Backwards, since PoCL 7.1 reloads the run's first element from `tile`.
            UNROLLED for (int k = RUN - 1; k >= 0; k--) {
                if (NESTED) tile[item * RUN + k] = run[k];
                else tile[item * RUN + k] = clwrap_combine(before, run[k]);
            }
        }
        earlier_tiles = clwrap_combine(earlier_tiles, item_tree[GROUP - 1]);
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
        clwrap_build_tree(earlier_tiles, item_tree);
        earlier_tiles = item_tree[GROUP - 1];
    }
    if (totals_only && item == 0) part_tree[part * lines + line] = earlier_tiles;
}
