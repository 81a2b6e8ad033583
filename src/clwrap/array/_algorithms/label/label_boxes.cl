// The box around each label from 1 to `count`. An item walks through a chunk, a run at a time.
// A box has two numbers for each axis, which both only grow from 0: ~start and stop.

// Most runs lie inside the box so far, and a look is much cheaper than an atomic function.
static void grow(volatile global uint *side, uint value) {
    if (CHECKS_RACES || *side < value) atomic_max(side, value);
}

KERNEL(
    global const uchar *label_bytes, long label_offset, global uchar *box_bytes, long box_offset,
    global const uchar *shape_bytes, long shape_offset, long size, long count, int last_axis
) {
    global const Label *labels = (global const Label *)label_bytes + label_offset;
    global const uint *shape = (global const uint *)shape_bytes;
    long at = (long)get_global_id(0) * CHUNK, end = min(size, at + CHUNK), columns = shape[last_axis];
    for (long row = at / columns; at < end; row++) {
        for (long stop = min(end, (row + 1) * columns); at < stop;) {
            long start = at;
            Label label = labels[at];
            while (++at < stop && labels[at] == label) {}
            if (label < 1 || label > count) continue;
            global uint *sides = (global uint *)box_bytes + 2 * (last_axis + 1) * (long)label - 2;
            grow(sides, ~(uint)(start - row * columns));
            grow(sides + 1, at - row * columns);
            long rest = row;
            for (int axis = last_axis - 1; axis >= 0; axis--) {
                long outer = axis ? rest / shape[axis] : 0, index = rest - outer * shape[axis];
                sides -= 2, rest = outer;
                grow(sides, ~(uint)index);
                grow(sides + 1, index + 1);
            }
        }
    }
}
