// The sorts move each element's bits untouched, and compare keys made from them: unsigned numbers in
// NumPy's order, where -0.0 equals 0.0 and every NaN is last. `flip` is all ones for a descending sort.
#define SIGN ((Bits)((Bits)1 << (8 * sizeof(Bits) - 1)))

static Bits key_of(Bits bits, Bits flip) {
    Bits magnitude = bits & ~SIGN, key = bits;
    if (KIND == 'b') key = bits != 0;
    if (KIND == 'i') key = bits ^ SIGN;
    if (KIND == 'f')
        key = magnitude > INFINITY_BITS ? ~(Bits)0 : bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
    return key ^ flip;
}

// An element that has this key, in an ascending sort.
static Bits element_of(Bits key) {
    if (KIND == 'f') return key < SIGN ? SIGN | (SIGN - key) : key - SIGN;
    return KIND == 'i' ? key ^ SIGN : key;
}

