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
__attribute__((always_inline)) static void clwrap_build_tree(
    Values *uniforms, Total value, local Total *tree
) {
    uint item = get_local_id(0);
    tree[item] = value;
    SYNC;
    for (uint width = 1; width < GROUP; width *= 2) {
        if (((item + 1) & (2 * width - 1)) == 0)
            tree[item] = clwrap_combine(uniforms, tree[item - width], tree[item]);
        SYNC;
    }
}

// Collects a total of earlier elements in `before`. If NESTED, it also goes in front of a run.
static void clwrap_prepend(Values *uniforms, Total earlier, Total *run, Total *before) {
#if NESTED
    UNROLLED for (int k = 0; k < RUN; k++) run[k] = clwrap_combine(uniforms, earlier, run[k]);
#endif
    *before = clwrap_combine(uniforms, earlier, *before);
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
    Values uniforms;
    UNIFORMS(uniforms)
    Total earlier_tiles = clwrap_identity(&uniforms);
    // Where the order does not matter, a total needs no tiles.
    bool is_unordered = COMMUTES & !NESTED & (totals_only != 0);

    for (index_t first = 0; first < count; first += TILE) {
        Values inputs[RUN];
        Total run[RUN];
        LOAD(inputs)
        UNROLLED for (int k = 0; k < RUN; k++) {
            run[k] = clwrap_identity(&uniforms);
            if (STEP(k) < count) clwrap_compute(&inputs[k]), run[k] = clwrap_map(&inputs[k]);
        }
        if (is_unordered) {
            UNROLLED for (int k = 1; k < RUN; k++)
                run[0] = clwrap_combine(&uniforms, run[0], run[k]);
            earlier_tiles = clwrap_combine(&uniforms, earlier_tiles, run[0]);
            continue;
        }
        UNROLLED for (int k = 0; k < RUN; k++) tile[k * GROUP + item] = run[k];
        SYNC;
        run[0] = tile[item * RUN];
        UNROLLED for (int k = 1; k < RUN; k++)
            run[k] = clwrap_combine(&uniforms, run[k - 1], tile[item * RUN + k]);
        clwrap_build_tree(&uniforms, run[RUN - 1], item_tree);
        Total before = clwrap_identity(&uniforms);
        if (!totals_only) {
            if (EXCLUSIVE) {
                UNROLLED for (int k = RUN - 1; k > 0; k--) run[k] = run[k - 1];
                run[0] = clwrap_identity(&uniforms);
            }
            for (int end = item; end > 0; end &= end - 1)
                clwrap_prepend(&uniforms, item_tree[end - 1], run, &before);
            clwrap_prepend(&uniforms, earlier_tiles, run, &before);
            for (int node = popcount(part) - 1; node >= 0; node--)
                clwrap_prepend(&uniforms, earlier_parts[node], run, &before);
            // Backwards, since PoCL 7.1 reloads the run's first element from `tile`.
            UNROLLED for (int k = RUN - 1; k >= 0; k--) {
                if (NESTED) tile[item * RUN + k] = run[k];
                else tile[item * RUN + k] = clwrap_combine(&uniforms, before, run[k]);
            }
        }
        earlier_tiles = clwrap_combine(&uniforms, earlier_tiles, item_tree[GROUP - 1]);
        SYNC;
        if (!totals_only) {
            Values values[RUN];
            LOAD(values)
            UNROLLED for (int k = 0; k < RUN; k++) {
                if (STEP(k) < count) {
                    Place place = start;
                    MOVE0(place, STEP(k))
                    clwrap_compute(&values[k]);
#if GIVES_PREVIOUS
                    Total previous = before;  // the first work item's is that of the tile
                    if (k * GROUP + item > 0) previous = tile[k * GROUP + item - 1];
                    clwrap_apply(&values[k], tile[k * GROUP + item], previous);
#else
                    clwrap_apply(&values[k], tile[k * GROUP + item]);
#endif
                    WRITE(values[k], place)
                }
            }
        }
        SYNC;
    }
    if (is_unordered) {
        clwrap_build_tree(&uniforms, earlier_tiles, item_tree);
        earlier_tiles = item_tree[GROUP - 1];
    }
    if (totals_only && item == 0) part_tree[part * lines + line] = earlier_tiles;
}
