// A filter without weights along the middle axis of a padded (outer, length, inner), at a cost that
// does not grow with the window (van Herk). Cut a line into blocks as long as the window. Each window
// is then the end of one block and the start of the next. A work item takes a block of LANES lines.
KERNEL(global const uchar *x_memory, long x_offset, global uchar *y_memory, long y_offset,
       global uchar *scratch, long scratch_offset, Index item_step, Index end_step, int taps,
       int rounds, Index items, Index length, Index inner) {
    Index columns = (inner + LANES - 1) / LANES, blocks = (length + taps - 1) / taps;
    Index item = (Index)get_global_id(0) * rounds, end = min(item + rounds, items);
    global Values *ends = (global Values *)scratch + (Index)get_global_id(0) * item_step;
    for (; item < end; item++) {
        Index block = item / columns, outer = block / blocks, first = (block - outer * blocks) * taps;
        Index column = min((item - block * columns) * LANES, inner - LANES);
        global const Source *x = (global const Source *)x_memory + x_offset + column;
        global Target *y = (global Target *)y_memory + y_offset + column;
        x += (outer * (length + taps - 1) + first) * inner;
        y += (outer * length + first) * inner;
        int count = min((Index)taps, length - first);

        Values total = IDENTITY;
        for (int i = taps - 1; i >= 0; i--) {
            total = FOLD(total, LOAD(x, i * inner), 0);
            if (i < count) ends[i * end_step] = total;
        }
        store_total(total, taps, y);
        total = IDENTITY;
        for (int i = 1; i < count; i++) {
            total = FOLD(total, LOAD(x, (taps - 1 + i) * inner), 0);
            store_total(FOLD(total, ends[i * end_step], 0), taps, y + i * inner);
        }
    }
}
