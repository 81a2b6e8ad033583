// The chase of chase.cl through the texture unit. It is a program of its own because a device
// without images cannot build it.

kernel void chase_texture(read_only image1d_buffer_t chain, global uint *cursors, uint steps) {
    uint index = cursors[0];
    for (uint step = 0; step < steps; step++)
        index = read_imageui(chain, (int)index).x;
    cursors[0] = index;
}
