// A pass for CPUs. A work item transforms LANES lines at once, one in each lane of its vectors.
KERNEL(PARAMETERS) {
    const Pass pass = {ARGUMENTS};
    Complex buffers[2][POINTS];
    index_t first = get_group_id(0) * WIDTH, end = min(first + WIDTH, pass.lines);
    for (; first < end; first += LANES) {
        Line lines[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) locate(&pass, first + lane, lines + lane);
        _Pragma("nounroll") for (int j = 0; j < POINTS; j++) buffers[0][j] = load(&pass, lines, j);
#define RUN(stage) run##stage(&pass, lines, buffers[stage % 2], buffers[1 - stage % 2]);
        EACH_STAGE(RUN)
        const Complex *results = buffers[STAGES % 2];
#if ENDS_BY_UNTANGLING
        _Pragma("nounroll") for (int k = 0; k <= POINTS / 2; k++) {
            Complex v[2] = {results[k], results[k ? POINTS - k : 0]};
            untangle(&pass, k, v);
            store(&pass, lines, k, v[0]);
            store(&pass, lines, POINTS - k, v[1]);
        }
#else
        _Pragma("nounroll") for (int j = 0; j < POINTS; j++) store(&pass, lines, j, results[j]);
#endif
    }
}
