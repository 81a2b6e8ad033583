// Builds some levels of each line's Fenwick tree, in place. The levels below are done, so there are
// `nodes` totals of `width` parts each. A work item joins BLOCK of them. See planner.py.
KERNEL(PARAMETERS, index_t lines, index_t nodes, index_t width) {
    index_t item = (index_t)get_group_id(0) * GROUP + (index_t)get_local_id(0);
    index_t block = item / lines, line = item - block * lines, first = block * BLOCK;
    if (first >= nodes) return;
    Values values;
    UNIFORMS(values)
    global Total *tree = values.clwrap_tree_ + line;
    Total totals[BLOCK];
    UNROLLED for (int k = 0; k < BLOCK; k++)
        totals[k] = tree[(min(first + k + 1, nodes) * width - 1) * lines];
    UNROLLED for (int k = 1; k < BLOCK; k += 2) {
        if (first + k < nodes) {
            UNROLLED for (int back = 1; back < BLOCK; back *= 2) {
                if ((k + 1) % (2 * back) == 0)
                    totals[k] = clwrap_combine(&values, totals[k - back], totals[k]);
            }
            tree[((first + k + 1) * width - 1) * lines] = totals[k];
        }
    }
}
