// The sorts move each element's bits untouched, and compare keys made from them: unsigned numbers in
// NumPy's order, where -0.0 equals 0.0 and every NaN is last. `flip` is all ones for a descending sort.
#define SIGN ((Bits)((Bits)1 << (8 * sizeof(Bits) - 1)))
#define DIGITS 256

static Bits key_of(Bits bits, Bits flip) {
    Bits magnitude = bits & ~SIGN, key = bits;
    if (KIND == 'b') key = bits != 0;
    if (KIND == 'i') key = bits ^ SIGN;
    if (KIND == 'f')
        key = magnitude > INFINITY_BITS ? ~(Bits)0 : bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
    return key ^ flip;
}

// What the kernels of the radix sort share. A group works on one part of one line, and `places` is
// ordered by line, digit and part.
#define RADIX_PARAMETERS                                                                       \
    global const uchar *memory, long offset, Bits flip, uint shift, long length, long chunk, \
        uint parts, global uchar *place_bytes
#define FIND_PART                                                                      \
    uint line = (uint)get_group_id(0) / parts, part = (uint)get_group_id(0) % parts;   \
    long line_start = line * length, start = part * chunk;                             \
    int count = min(chunk, length - start);                                            \
    global const Bits *elements = (global const Bits *)memory + offset + line_start + start; \
    global Count *places = (global Count *)place_bytes + (long)line * DIGITS * parts + part;
#define DIGIT(bits) ((uint)(key_of(bits, flip) >> shift) & (DIGITS - 1))
// An element's index before the sort. The first pass has no `order` yet.
#define ORIGIN(i) (order ? ((global const long *)order)[line_start + start + (i)] : start + (i))

