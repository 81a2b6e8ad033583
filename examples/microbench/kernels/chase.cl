// Each word of a chain holds the index of the next, so no load can start before the last has
// ended. A kernel takes `steps` of them from its cursor, and leaves the cursor where it got to.

kernel void chase_scalar(global const uint *restrict chain, global uint *cursors, uint steps) {
    uint index = cursors[0];
#pragma unroll 16
    for (uint step = 0; step < steps; step++)
        index = chain[index];
    cursors[0] = index;
}

// The index differs between work-items, which keeps AMD's compiler off the scalar cache.
kernel void chase_vector(global const uint *restrict chain, global uint *cursors, uint steps) {
    uint index = cursors[get_global_id(0)];
#pragma unroll 16
    for (uint step = 0; step < steps; step++)
        index = chain[index];
    cursors[get_global_id(0)] = index;
}

kernel void chase_constant(constant uint *chain, global uint *cursors, uint steps) {
    uint index = cursors[0];
#pragma unroll 16
    for (uint step = 0; step < steps; step++)
        index = chain[index];
    cursors[0] = index;
}

kernel void chase_local(global const uint *source, local uint *chain, uint words,
                        global uint *cursors, uint steps) {
    for (uint word = 0; word < words; word++)
        chain[word] = source[word];

    uint index = cursors[0];
#pragma unroll 16
    for (uint step = 0; step < steps; step++)
        index = chain[index];
    cursors[0] = index;
}
