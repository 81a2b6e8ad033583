// A group reduces one part of several lines. Each line gets `lanes` work items, which are `spacing`
// apart in the group: 1 if the line runs along memory, and otherwise far enough that neighbouring
// work items read neighbouring lines.
KERNEL(PARAMETERS, index_t lines, index_t length, index_t chunk, uint groups_per_part,
       uint lane_bits, uint spacing_bits) {
    local Total totals[GROUP];
    uint item = get_local_id(0), group = get_group_id(0), part = group / groups_per_part;
    int lanes = 1 << lane_bits, lane = (item >> spacing_bits) & (lanes - 1);
    uint slot = spacing_bits ? item & ((1 << spacing_bits) - 1) : item >> lane_bits;
    index_t line = (index_t)(group - part * groups_per_part) * (GROUP >> lane_bits) + slot;
    Values uniforms;
    UNIFORMS(uniforms)
    Total total = clwrap_identity(&uniforms);
    Place start;
    if (line < lines) {
        LOCATE(start, line)
        MOVE1(start, (index_t)part)
        index_t count = min(chunk, length - (index_t)part * chunk), step = lane;
        for (; step + (UNROLL - 1) * lanes < count; step += UNROLL * lanes) {
            // Summing these as a tree loses less to rounding, and waits for no load early.
            Total leaves[UNROLL];
            UNROLLED for (int k = 0; k < UNROLL; k++) MAP(leaves[k], start, step + k * lanes)
            UNROLLED for (int width = UNROLL / 2; width > 0; width /= 2) {
                UNROLLED for (int k = 0; k < UNROLL / 2; k++)
                    if (k < width)
                        leaves[k] = clwrap_combine(&uniforms, leaves[k], leaves[k + width]);
            }
            total = clwrap_combine(&uniforms, total, leaves[0]);
        }
        for (; step < count; step += lanes) {
            Total leaf;
            MAP(leaf, start, step)
            total = clwrap_combine(&uniforms, total, leaf);
        }
    }
    for (int width = lanes / 2; width > 0; width /= 2) {
        if (lane >= width && lane < 2 * width) totals[item] = total;
        SYNC;
        if (lane < width)
            total = clwrap_combine(&uniforms, total, totals[item + (width << spacing_bits)]);
    }
    if (line < lines && lane == 0) {
        clwrap_apply(&uniforms, total);
        WRITE(uniforms, start)
    }
}
