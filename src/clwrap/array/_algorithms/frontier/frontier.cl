// A breadth-first search by one work item. In each of `steps`, the open neighbours of what changed
// last change too. The image has a border that is not open, so no index needs a test.
KERNEL(global uchar *memory, long offset, global uchar *queue_memory, long queue_offset,
       global const uchar *table, long table_offset, int taps, Index size, long steps) {
    global uchar *states = memory + offset;
    global Index *queue = (global Index *)queue_memory;
    global const long *offsets = (global const long *)table;
    Index head = 0, tail = 0;
    for (Index i = 0; i < size; i++) {
        queue[tail] = i;
        tail += states[i] == CHANGED;
    }
    for (long step = 0; step < steps && head < tail; step++) {
        for (Index end = tail; head < end; head++) {
            Index from = queue[head];
            for (int tap = 0; tap < taps; tap++) {
                Index to = from + offsets[tap];
                if (states[to] == OPEN) states[to] = CHANGED, queue[tail++] = to;
            }
        }
    }
}
