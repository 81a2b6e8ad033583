// A pass for GPUs. A group keeps WIDTH lines in its registers, and between stages it exchanges
// them through local memory.

// The target may be the source, so a fence for global memory parts the loads from the stores.
#define SYNC_ALL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

KERNEL(PARAMETERS) {
    Pass pass;
    TAKE_ARGUMENTS(pass)
    local Word tile[TILE_WORDS];
    Complex v[HELD];
    read0(&pass, tile, 0, v);
    compute0(&pass, v);
#define EXCHANGE(from, to) \
    UNROLLED for (int part = 0; part < PARTS; part++) { \
        if (from > 0 || part > 0) SYNC; \
        write##from(&pass, tile, part, v); \
        SYNC_ALL; \
        read##to(&pass, tile, part, v); \
    } \
    compute##to(&pass, v);
    EACH_EXCHANGE(EXCHANGE)
    if (STAGES == 1) SYNC_ALL;
    WRITE_LAST(&pass, tile, 0, v);
}
