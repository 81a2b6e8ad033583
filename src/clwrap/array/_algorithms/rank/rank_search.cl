// For any window, of `count` keys at `offsets` in a padded image. Wide has at least 32 bits a lane.
#if KEPT

// A step of a bitonic sort: puts each pair in order whose indices differ in `bits`.
__attribute__((always_inline)) static void order_pairs(Wide *keys, int bits) {
    UNROLLED for (int j = 0; j < KEPT; j++) {
        Wide a = keys[j], b = keys[j ^ bits];
        if (j < (j ^ bits)) keys[j] = LESSER(a, b), keys[j ^ bits] = GREATER(a, b);
    }
}

// A rank below KEPT needs one pass. It sorts so many keys at a time, and merges them into the least.
static Wide ranked(global const Bits *window, global const index_t *offsets, int count, int rank) {
    Wide least[KEPT], next[KEPT];
    UNROLLED for (int j = 0; j < KEPT; j++) least[j] = ~(Wide)0;
    for (int k = 0; k < count; k += KEPT) {
        UNROLLED for (int j = 0; j < KEPT; j++)
            next[j] = k + j < count ? WIDEN(LOAD(window + offsets[k + j])) : ~(Wide)0;
        UNROLLED for (int size = 2; size <= KEPT; size *= 2) {
            order_pairs(next, size - 1);
            UNROLLED for (int bit = KEPT / 4; bit; bit /= 2)
                if (bit < size / 2) order_pairs(next, bit);
        }
        UNROLLED for (int j = 0; j < KEPT; j++) least[j] = LESSER(least[j], next[KEPT - 1 - j]);
        UNROLLED for (int bit = KEPT / 2; bit; bit /= 2) order_pairs(least, bit);
    }
    UNROLLED for (int j = 1; j < KEPT; j++) least[0] = j == rank ? least[j] : least[0];
    return least[0];
}

#else

// Torben's method. Each pass counts the keys up to the middle of a range that holds the answer, and
// then moves one end of the range to the nearest key on that side. The first pass finds the ends.
static Wide ranked(global const Bits *window, global const index_t *offsets, int count, int rank) {
    Wide low = 0, high = 0, pivot = 0;
    for (bool is_first = true; is_first || ANY(low < high); is_first = false) {
        // The distances of keys below the pivot wrap round, so the greatest is the nearest of those.
        Wide fewer = count, least = ~(Wide)0, greatest = 0;
        for (int k = 0; k < count; k++) {
            Wide key = WIDEN(LOAD(window + offsets[k]));
            fewer += key < pivot ? (Wide)0 : ~(Wide)0;  // Oclgrind 21.10 miscounts upwards
            least = min(least, key - pivot);
            greatest = max(greatest, key - pivot);
        }
        Wide above = pivot + least, below = pivot + greatest;
        if (is_first) {
            low = above, high = below;
        } else {
            low = fewer <= (Wide)rank ? above : fewer == (Wide)(rank + 1) ? below : low;
            high = fewer > (Wide)rank ? below : fewer == (Wide)rank ? above : high;
        }
        pivot = rhadd(low, high);
    }
    return low;
}

#endif

KERNEL(global const uchar *key_memory, long key_offset, global uchar *out_memory, long out_offset,
       global const uchar *table, long table_offset, Bits flip, int count, int rank,
       PARAMETERS(length), PARAMETERS(padded)) {
    const index_t lengths[] = {VALUES(length)}, padded[] = {VALUES(padded)};
    index_t corner[NDIM];
    if (!locate(TILE_OF(0), lengths, corner)) return;
    global const Bits *window = (global const Bits *)key_memory + key_offset + flat_index(corner, padded);
    Keys keys = NARROW(ranked(window, (global const index_t *)table + table_offset, count, rank));
    global Bits *out = (global Bits *)out_memory + out_offset + flat_index(corner, lengths);
    store_elements(keys ^ flip, out, lengths[LAST] - corner[LAST]);
}
