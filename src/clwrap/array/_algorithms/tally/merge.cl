// OF(merge)(sum, total) combines a total with one in SPACE memory, which others update too.
// ATOMIC is the function of <clwrap/atomic.h> for a rule's floats.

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
#elif IS_INTEGER
// The arguments must be expanded before they are pasted.
#define DEFINE_ATOMIC(name, Type, Bits) CLWRAP_DEFINE_ATOMIC(name, SPACE, Type, Bits, EXTREME)
DEFINE_ATOMIC(OF(merge), Sum, UNSIGNED)
#elif IS_PAIR
static void OF(merge)(volatile SPACE Sum *sum, Total total) {
    volatile SPACE float *words = (volatile SPACE float *)sum;
    float error = total.y + clwrap_error_of_sum(ATOMIC(words, total.x), total.x);
    if (error != 0) ATOMIC(words + 1, error);
}
#else
static void OF(merge)(volatile SPACE Sum *sum, Total total) { ATOMIC(sum, total); }
#endif
