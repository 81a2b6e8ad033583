// OF(merge)(sum, total) combines a total with one in SPACE memory, which others update too.

#if IS_INTEGER_SUM
static void OF(merge)(volatile SPACE Sum *sum, Total total) {
#if SUM_BITS == 32
    atomic_add(sum, total);
#elif IS_GLOBAL && HAS_LONG_ATOMICS
    atom_add(sum, (Sum)total);
#else
    // The one who makes the low word wrap around carries. GPUs have no wider sum in local memory.
    volatile SPACE uint *words = (volatile SPACE uint *)sum;
    uint low = (uint)total, high = (ulong)total >> 32;
    high += atomic_add(words, low) > ~low;
    if (high) atomic_add(words + 1, high);
#endif
}
#else
// Returns the word as it was. The first swap nearly always fails, and serves to read it.
static Word OF(swap_in)(volatile SPACE Word *word, Word value) {
    Bits expected, seen = 0;
    do {
        expected = seen;
        Word next = COMBINE_WORDS(AS_WORD(expected), value);
        seen = COMPARE_AND_SWAP((volatile SPACE Bits *)word, expected, AS_BITS(next));
    } while (seen != expected);
    return AS_WORD(seen);
}

static void OF(merge)(volatile SPACE Sum *sum, Total total) {
#if IS_PAIR
    volatile SPACE float *words = (volatile SPACE float *)sum;
    float error = total.y + clwrap_error_of_sum(OF(swap_in)(words, total.x), total.x);
    if (error != 0) OF(swap_in)(words + 1, error);
#elif IS_GLOBAL && USES_PTX && SUM_BITS == 64
    __asm__ volatile("red.global.add.f64 [%0], %1;" : : "l"(sum), "d"(total) : "memory");
#elif IS_GLOBAL && USES_PTX
    // The instruction takes subnormal numbers for 0, which they are beside a larger total.
    if (fabs(total) < 0x1p-100f && total != 0) OF(swap_in)(sum, total);
    else __asm__ volatile("red.global.add.f32 [%0], %1;" : : "l"(sum), "f"(total) : "memory");
#else
    OF(swap_in)(sum, total);
#endif
}
#endif
