// Each kernel covers the bytes from `start` to `end`, in aligned blocks of 16.
// The poison repeats every PERIOD bytes, counted from the start of the memory.

static bool is_whole(ulong block, ulong start, ulong end) {
    return block * 16 >= start && block * 16 + 16 <= end;
}

kernel void paint(global void *memory, ulong start, ulong end, global const uint4 *poison) {
    ulong block = start / 16 + get_global_id(0);
    if (is_whole(block, start, end)) {
        ((global uint4 *)memory)[block] = poison[block % (PERIOD / 16)];
        return;
    }
    for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
        ((global uchar *)memory)[at] = ((global const uchar *)poison)[at % PERIOD];
}

kernel void find_damage(global const void *memory, ulong start, ulong end,
                        global const uint4 *poison, global uint *findings, uint row) {
    ulong block = start / 16 + get_global_id(0);
    int differs = 0;
    if (is_whole(block, start, end))
        differs = any(((global const uint4 *)memory)[block] != poison[block % (PERIOD / 16)]);
    else
        for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
            differs |= ((global const uchar *)memory)[at] != ((global const uchar *)poison)[at % PERIOD];
    if (differs)
        findings[row * ROW] = 1;
}

static uint4 scrambled(uint4 words, ulong place) {
    words = (words ^ (uint)place * 0x9E3779B9u) * 0x85EBCA6Bu;
    words = (words ^ words >> 15) * 0xC2B2AE35u;
    return words ^ words >> 13;
}

// Each work item takes `run` blocks, and adds to its own place in the row.
kernel void checksum(global const void *memory, ulong start, ulong end, uint run,
                     global uint *findings, uint row) {
    size_t me = get_local_id(0), group = get_local_size(0);
    ulong block = start / 16 + get_group_id(0) * group * (ulong)run + me;
    uint4 sum = 0;
    for (uint step = 0; step < run && block * 16 < end; step++, block += group) {
        if (is_whole(block, start, end))
            sum += scrambled(((global const uint4 *)memory)[block], block);
        else
            for (ulong at = max(block * 16, start); at < min(block * 16 + 16, end); at++)
                sum.x += scrambled((uint4)(((global const uchar *)memory)[at]), at).x;
    }
    atomic_add(&findings[row * ROW + me], sum.x + 3 * sum.y + 5 * sum.z + 7 * sum.w);
}
