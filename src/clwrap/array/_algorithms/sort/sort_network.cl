// A bitonic sort of short lines. Each is padded to a power of two, and a group takes as many as fill
// its tile. Equal keys are ordered by their columns, which makes it stable and puts the padding last.
KERNEL(global const uchar *memory, long offset, global uchar *out_memory, long out_offset,
       Bits flip, long lines, int length, int width_bits) {
    local Bits keys[TILE];
    local ushort columns[TILE];
    int item = get_local_id(0), width = 1 << width_bits;
    long first = (long)get_group_id(0) * (TILE >> width_bits);
    int used = min(lines - first, (long)(TILE >> width_bits)) << width_bits;
    global const Bits *elements = (global const Bits *)memory + offset + first * length;
    for (int slot = item; slot < used; slot += GROUP) {
        int column = slot & (width - 1), start = (slot >> width_bits) * length;
        keys[slot] = column < length ? key_of(elements[start + column], flip) : (Bits)~(Bits)0;
        columns[slot] = column;
    }
    SYNC;
    for (int size = 2, distance = 1; size <= width;) {
        for (int pair = item; pair < used / 2; pair += GROUP) {
            int low = 2 * pair - (pair & (distance - 1));
            int high = 2 * distance == size ? low ^ (size - 1) : low + distance;
            Bits a = keys[low], b = keys[high];
            ushort from_a = columns[low], from_b = columns[high];
            bool swap = (a > b) | ((a == b) & (from_a > from_b));
            keys[low] = swap ? b : a, keys[high] = swap ? a : b;
            columns[low] = swap ? from_b : from_a, columns[high] = swap ? from_a : from_b;
        }
        size = distance == 1 ? 2 * size : size;
        distance = distance == 1 ? size / 2 : distance / 2;
        SYNC;
    }
    for (int slot = item; slot < used; slot += GROUP) {
        int column = slot & (width - 1), start = (slot >> width_bits) * length;
        if (column >= length) continue;
        long place = out_offset + first * length + start + column;
        if (AS_INDICES) ((global long *)out_memory)[place] = columns[slot];
        else ((global Bits *)out_memory)[place] = elements[start + columns[slot]];
    }
}
