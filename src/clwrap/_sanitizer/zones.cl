// Each kernel covers the bytes from `start` to `end`, in aligned blocks of 16. A work item takes
// `run` blocks, a work group's size apart. The poison repeats every PERIOD bytes of the memory.

static ulong first_block(ulong start, uint run) {
    return start / 16 + get_group_id(0) * get_local_size(0) * (ulong)run + get_local_id(0);
}

static bool is_whole(ulong block, ulong start, ulong end) {
    return block * 16 >= start && block * 16 + 16 <= end;
}

kernel void paint(global uchar *memory, ulong start, ulong end, uint run,
                  global const uchar *poison) {
    ulong block = first_block(start, run);
    for (uint step = 0; step < run && block * 16 < end; step++, block += get_local_size(0)) {
        if (is_whole(block, start, end))
            ((global uint4 *)memory)[block] = ((global const uint4 *)poison)[block % (PERIOD / 16)];
        else
            for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
                memory[at] = poison[at % PERIOD];
    }
}

kernel void find_damage(global const uchar *memory, ulong start, ulong end, uint run,
                        global const uchar *poison, global uint *findings, uint row) {
    ulong block = first_block(start, run);
    uint4 changes = 0;
    for (uint step = 0; step < run && block * 16 < end; step++, block += get_local_size(0)) {
        if (is_whole(block, start, end))
            changes |= ((global const uint4 *)memory)[block] ^
                       ((global const uint4 *)poison)[block % (PERIOD / 16)];
        else
            for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
                changes.x |= memory[at] ^ poison[at % PERIOD];
    }
    if (changes.x | changes.y | changes.z | changes.w)
        findings[row * ROW] = 1;
}

static uint4 scrambled(uint4 words, ulong place) {
    words = (words ^ (uint)place * 0x9E3779B9u) * 0x85EBCA6Bu;
    words = (words ^ words >> 15) * 0xC2B2AE35u;
    return words ^ words >> 13;
}

// Each work item of a group adds to its own place in the row.
kernel void checksum(global const uchar *memory, ulong start, ulong end, uint run,
                     global uint *findings, uint row) {
    ulong block = first_block(start, run);
    uint4 sum = 0;
    for (uint step = 0; step < run && block * 16 < end; step++, block += get_local_size(0)) {
        if (is_whole(block, start, end))
            sum += scrambled(((global const uint4 *)memory)[block], block);
        else
            for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
                sum.x += scrambled((uint4)(memory[at]), at).x;
    }
    atomic_add(&findings[row * ROW + get_local_id(0)], sum.x + 3 * sum.y + 5 * sum.z + 7 * sum.w);
}
