// Makes running totals, over a line's parts, of each digit's counts. A digit gets `lanes` work items,
// each for a stretch of the parts. Neighbouring work items have neighbouring digits.
#define DIGITS 256
#define UNROLL 8

KERNEL(global uchar *counts_memory, long counts_offset, uint parts, uint lanes) {
    local Count sums[GROUP];
    uint item = get_local_id(0), spacing = GROUP / lanes, lane = item / spacing;
    long column = (long)get_group_id(0) * spacing + item % spacing;
    global Count *counts = (global Count *)counts_memory + counts_offset;
    counts += column / DIGITS * parts * DIGITS + column % DIGITS;
    uint stretch = (parts + lanes - 1) / lanes;
    long first = lane * stretch, end = min(first + stretch, (long)parts);

    Count own = 0;
    for (long part = first; part < end; part++) own += counts[part * DIGITS];
    Count total = own;
    for (uint distance = spacing; distance < GROUP; distance *= 2) {
        sums[item] = total;
        SYNC;
        if (item >= distance) total += sums[item - distance];
        SYNC;
    }
    total -= own;
    for (long part = first; part < end; part += UNROLL) {
        Count loaded[UNROLL];
        UNROLLED for (int k = 0; k < UNROLL; k++)
            loaded[k] = part + k < end ? counts[(part + k) * DIGITS] : 0;
        UNROLLED for (int k = 0; k < UNROLL; k++) {
            total += loaded[k];
            if (part + k < end) counts[(part + k) * DIGITS] = total;
        }
    }
}
