// Selects the two middle elements of each line, with a group for each, and moves nothing. A pass
// counts one byte of the keys that still match, from the highest down, and keeps the digit that
// holds the wanted rank. Both are NaN if the line has one that may not be skipped, or nothing else.
#define DIGITS 256
#define RUN 16  // neighbouring digits, whose total lets a search step over them

KERNEL(global const uchar *memory, long offset, global uchar *out_memory, long out_offset,
       int length, int skips_nan) {
    local int counts[DIGITS], run_counts[DIGITS / RUN], nans;
    int item = get_local_id(0), is_upper = get_group_id(0) & 1, rank = 0;
    global const Bits *line = (global const Bits *)memory + offset + (get_group_id(0) >> 1) * length;
    Bits found = 0, known = 0;  // the key's digits so far, and a mask of them
    if (item == 0) nans = 0;
    for (int shift = 8 * sizeof(Bits) - 8; shift >= 0; shift -= 8) {
        for (int digit = item; digit < DIGITS; digit += GROUP) counts[digit] = 0;
        SYNC;
        for (int i = item; i < length; i += GROUP) {
            Bits key = key_of(line[i], 0);
            if ((key & known) == found) atomic_inc(counts + (uint)(key >> shift) % DIGITS);
            if (KIND == 'f' && !known && key == (Bits)~(Bits)0) atomic_inc(&nans);
        }
        SYNC;
        for (int run = item; run < DIGITS / RUN; run += GROUP) {
            int total = 0;
            for (int k = 0; k < RUN; k++) total += counts[run * RUN + k];
            run_counts[run] = total;
        }
        if (!known) rank = nans && !skips_nan ? length - 1 : max(length - nans - !is_upper, 0) / 2;
        SYNC;
        // The bounds hold even if another queue changes the line between two passes.
        int digit = 0;
        for (; digit < DIGITS - RUN && rank >= run_counts[digit / RUN]; digit += RUN)
            rank -= run_counts[digit / RUN];
        for (; digit < DIGITS - 1 && rank >= counts[digit]; digit++) rank -= counts[digit];
        found |= (Bits)digit << shift;
        known |= (Bits)(DIGITS - 1) << shift;
        SYNC;
    }
    if (item == 0) ((global Bits *)out_memory)[out_offset + get_group_id(0)] = element_of(found);
}
