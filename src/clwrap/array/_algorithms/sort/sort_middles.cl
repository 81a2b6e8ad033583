// Selects the two middle elements of each line, with groups for each, and moves nothing. A pass
// counts one byte of the keys that still match, from the highest down, and keeps the digit that
// holds the wanted rank. Both are NaN if the line has one that may not be skipped, or nothing else.
//
// If a line IS_SPLIT among groups, a launch counts only the pass `current`, into `totals`. Each group
// goes through the earlier passes again from there, and a last launch has just that left to do.
#define DIGITS 256
#define RUN 16  // neighbouring digits, whose total lets a search step over them
#define PASSES ((int)sizeof(Bits))

KERNEL(global const uchar *memory, long offset, global uchar *out_memory, long out_offset,
       global uchar *scratch, long scratch_offset, int length, int chunk, int current, int skips_nan) {
    local int counts[DIGITS + 1], run_counts[DIGITS / RUN];  // the last count is of NaNs
    int item = get_local_id(0), is_upper = get_group_id(0) & 1, rank = 0;
    int start = get_group_id(1) * chunk, end = min(start + chunk, length);
    global const Bits *line = (global const Bits *)memory + offset + (get_group_id(0) >> 1) * length;
    global int *totals = (global int *)scratch + scratch_offset + get_group_id(0) * PASSES * (DIGITS + 1);
    Bits found = 0, known = 0;  // the key's digits so far, and a mask of them
    for (int pass = 0; pass <= min(current, PASSES - 1); pass++, totals += DIGITS + 1) {
        int shift = 8 * (PASSES - 1 - pass), is_counted = IS_SPLIT && pass < current;
        for (int k = item; k <= DIGITS; k += GROUP) counts[k] = is_counted ? totals[k] : 0;
        SYNC;
        for (int i = is_counted ? end : start + item; i < end; i += GROUP) {
            Bits key = key_of(line[i], 0);
            if ((key & known) == found) atomic_inc(counts + (uint)(key >> shift) % DIGITS);
            if (KIND == 'f' && !known && key == (Bits)~(Bits)0) atomic_inc(counts + DIGITS);
        }
        SYNC;
        for (int k = item; IS_SPLIT && !is_counted && k <= DIGITS; k += GROUP) {
            if (counts[k]) atomic_add(totals + k, counts[k]);
        }
        for (int run = item; run < DIGITS / RUN; run += GROUP) {
            int total = 0;
            for (int k = 0; k < RUN; k++) total += counts[run * RUN + k];
            run_counts[run] = total;
        }
        int nans = counts[DIGITS];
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
    if (item == 0 && current == PASSES) {
        ((global Bits *)out_memory)[out_offset + get_group_id(0)] = element_of(found);
    }
}
