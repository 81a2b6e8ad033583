// Counts the digits in one part of a line. On a GPU a part has several tiles, and each one but the
// first gets the counts of those before it. They are ordered by line, tile and digit.
KERNEL(global const uchar *keys_memory, long keys_offset,
       global uchar *counts_memory, long counts_offset,
       global uchar *tile_counts_memory, long tile_counts_offset,
       Bits flip, uint shift, long length, uint parts, uint tiles, uint tiles_per_part) {
    local uint counts[DIGITS];
    Piece part = find_piece(length, (long)tiles_per_part * TILE, parts);
    global const Bits *keys =
        (global const Bits *)keys_memory + keys_offset + part.line * length + part.start;
    int item = get_local_id(0);
    for (int digit = item; digit < DIGITS; digit += GROUP) counts[digit] = 0;
#if IS_CPU
    for (int i = 0; i < part.size; i++) counts[digit_of(keys[i], flip, shift)]++;
#else
    global uint *tile_counts = (global uint *)tile_counts_memory + tile_counts_offset;
    long first_tile = (long)part.line * tiles + part.index * tiles_per_part;
    for (int tile = 0; tile * TILE < part.size; tile++) {
        int first = tile * TILE + item;
        Bits bits[ROUNDS];
        UNROLLED for (int k = 0; k < ROUNDS; k++)
            bits[k] = k * GROUP < part.size - first ? keys[first + k * GROUP] : 0;
        if (tile > 0) {
            for (int digit = item; digit < DIGITS; digit += GROUP)
                tile_counts[(first_tile + tile) * DIGITS + digit] = counts[digit];
        }
        SYNC;
        UNROLLED for (int k = 0; k < ROUNDS; k++)
            if (k * GROUP < part.size - first) atomic_inc(counts + digit_of(bits[k], flip, shift));
        SYNC;
    }
#endif
    global Count *out = (global Count *)counts_memory + counts_offset;
    out += (long)get_group_id(0) * DIGITS;
    for (int digit = item; digit < DIGITS; digit += GROUP) out[digit] = counts[digit];
}
