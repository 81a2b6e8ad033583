// Writes the keys of an image and its borders. A `flip` of all ones reverses their order.
KERNEL(global const uchar *memory, long offset, global uchar *key_memory, long key_offset,
       Bits cval, Bits flip, PARAMETERS(length), PARAMETERS(before), PARAMETERS(padded)) {
    global const Bits *x = (global const Bits *)memory + offset;
    const index_t lengths[] = {VALUES(length)}, befores[] = {VALUES(before)}, padded[] = {VALUES(padded)};
    index_t at[NDIM];
    for (int round = 0; round < ROUNDS && locate(TILE_OF(round), padded, at); round++) {
        bool is_cval = false;
        UNROLLED for (int axis = 0; axis < NDIM; axis++) {
            at[axis] = source_of(at[axis] - befores[axis], lengths[axis]);
            is_cval |= at[axis] < 0;
        }
        Bits bits = is_cval ? cval : x[flat_index(at, lengths)];
        ((global Bits *)key_memory)[key_offset + TILE_OF(round)] = keys_of(bits) ^ flip;
    }
}
