// For CPUs: one work item moves a part's elements to their places, in order.
KERNEL(RADIX_PARAMETERS, global uchar *moved, global const uchar *order, global uchar *new_order) {
    FIND_PART
    Count next[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++) next[digit] = places[(long)digit * parts];
    for (int i = 0; i < count; i++) {
        Bits bits = elements[i];
        long place = line_start + next[DIGIT(bits)]++;
        // Another thread may have changed the elements since they were counted.
        place = min(place, line_start + length - 1);
        ((global Bits *)moved)[place] = bits;
        if (AS_INDICES) ((global long *)new_order)[place] = ORIGIN(i);
    }
}
