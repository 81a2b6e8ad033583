// For CPUs: one work item moves a part's elements to their places, in order. A part is one tile.
KERNEL(global const uchar *keys_memory, long keys_offset,
       global const uchar *indices_memory, long indices_offset,
       global const uchar *counts_memory, long counts_offset,
       global const uchar *tile_counts_memory, long tile_counts_offset,
       global uchar *new_keys_memory, long new_keys_offset,
       global uchar *new_indices_memory, long new_indices_offset,
       Bits flip, uint shift, long length, uint parts, uint tiles, uint tiles_per_part) {
    Piece part = find_piece(length, TILE, parts);
    long line_start = part.line * length, start = line_start + part.start;
    global const Bits *keys = (global const Bits *)keys_memory + keys_offset + start;
    global const Count *indices = (global const Count *)indices_memory + indices_offset + start;
    global const Count *line_counts =
        (global const Count *)counts_memory + counts_offset + (long)part.line * parts * DIGITS;
    global Bits *new_keys = (global Bits *)new_keys_memory + new_keys_offset;

    Count next[DIGITS], smaller = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        next[digit] = smaller + count_before(line_counts, part.index, digit);
        smaller += count_before(line_counts, parts, digit);
    }
    for (int i = 0; i < part.size; i++) {
        Bits bits = keys[i];
        long place = next[digit_of(bits, flip, shift)]++;
        // Another thread may have changed the elements since they were counted.
        place = line_start + min(place, length - 1);
        if (!AS_INDICES || shift != LAST_SHIFT) new_keys[place] = bits;
        if (AS_INDICES) {
            Count index = shift == 0 ? part.start + i : indices[i];
            place += new_indices_offset;
            if (shift == LAST_SHIFT) ((global long *)new_indices_memory)[place] = index;
            else ((global Count *)new_indices_memory)[place] = index;
        }
    }
}
