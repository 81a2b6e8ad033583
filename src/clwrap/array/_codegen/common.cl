// What every template shares. operation_source.py defines the macros that they use.

#if WIDE
#define QUOTIENT(n, divisor, magic) ((n) / (divisor))
#else
// Division by a multiplication and a shift (Granlund and Montgomery), for n below 2^31.
#define QUOTIENT(n, divisor, magic) \
    (((uint)((ulong)(uint)(n) * (magic) >> 32) + (uint)(n)) >> (32 - clz((uint)(divisor) - 1)))
#endif

#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLLED _Pragma("unroll")

// For folds: sets `total` to the value of the element that is `step` along the first inner axis.
#define MAP(total, start, step)   \
    {                             \
        Place at = start;         \
        Values values;            \
        MOVE0(at, step)           \
        READ(values, at)          \
        clwrap_compute(&values);  \
        total = clwrap_map(&values); \
    }

