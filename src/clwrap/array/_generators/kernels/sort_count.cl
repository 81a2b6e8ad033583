// Counts the digits in one part of a line.
#define UNROLL 8

KERNEL(RADIX_PARAMETERS) {
    local uint counts[DIGITS];
    FIND_PART
    int item = get_local_id(0);
    for (int digit = item; digit < DIGITS; digit += GROUP) counts[digit] = 0;
#if GROUP == 1
    for (int i = 0; i < count; i++) counts[DIGIT(elements[i])]++;
#else
    SYNC;
    for (int i = item; i < count; i += UNROLL * GROUP) {
        Bits loaded[UNROLL];
        UNROLLED for (int k = 0; k < UNROLL; k++)
            if (i + k * GROUP < count) loaded[k] = elements[i + k * GROUP];
        UNROLLED for (int k = 0; k < UNROLL; k++)
            if (i + k * GROUP < count) atomic_inc(counts + DIGIT(loaded[k]));
    }
    SYNC;
#endif
    for (int digit = item; digit < DIGITS; digit += GROUP) places[(long)digit * parts] = counts[digit];
}
