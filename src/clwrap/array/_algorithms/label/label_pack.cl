// Makes each 32 bytes, which are 0 or 1, into the bits of a word.
KERNEL(global const uchar *bytes, long byte_offset, global uchar *bits, long bit_offset, int words) {
    int word = get_global_id(0);
    if (word >= words) return;
    uint8 fours = ((global const uint8 *)bytes)[word] * 0x01020408u >> 24;
    fours <<= (uint8)(0, 4, 8, 12, 16, 20, 24, 28);
    uint4 eights = fours.lo | fours.hi;
    ((global uint *)bits)[word] = eights.x | eights.y | eights.z | eights.w;
}
