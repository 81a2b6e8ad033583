// Adds up the products of the inner axis's parts, and `beta * out`. Each element of the result gets
// `lanes` work items, far enough apart that neighbouring work items read neighbouring elements.
KERNEL(global const uchar *parts_memory, long parts_offset,
       global uchar *out_memory, long out_offset, FACTOR(beta, beta_imag),
       long out_batch, index_t out_row, index_t out_column,  // strides
       index_t batches, index_t rows, index_t columns, uint parts, uint lanes) {
    local T totals[GROUP];
    uint item = get_local_id(0), spacing = GROUP / lanes, lane = item / spacing;
    index_t size = batches * rows * columns;
    index_t element = (index_t)get_group_id(0) * spacing + item % spacing;
    global const T *terms = (global const T *)parts_memory + parts_offset + element;
    T total = (T)(0);
    if (element < size) {
        for (uint part = lane; part < parts; part += lanes)
            total = ADD(total, terms[(long)part * size]);
    }
    for (uint half_lanes = lanes / 2; half_lanes > 0; half_lanes /= 2) {
        if (lane >= half_lanes && lane < 2 * half_lanes) totals[item] = total;
        SYNC;
        if (lane < half_lanes) total = ADD(total, totals[item + half_lanes * spacing]);
    }
    if (element < size && lane == 0) {
        index_t column = element % columns, row = element / columns % rows;
        index_t batch = element / columns / rows;
        global T *out = (global T *)out_memory + out_offset;
        out += batch * out_batch + row * out_row + column * out_column;
        *out = READS_OUT ? ADD(total, scaled(FACTOR_OF(beta, beta_imag), *out)) : total;
    }
}
