// A pass for CPUs. A work item transforms LANES lines at once, one in each lane of its vectors.
#define NEAR 16

// Each point's twiddle is the product of two, which takes far fewer look-ups.
INLINE void twiddle(const Pass *pass, const Line *lines, Complex *points) {
    Complex near[NEAR], far;
    ROLLED for (int j = 0; j < POINTS; j++) {
        if (j < NEAR) near[j] = GATHER(pass_twiddle, pass, lines, j);
        if (j % NEAR == 0) far = GATHER(pass_twiddle, pass, lines, j);
        points[j] = times(points[j], times(far, near[j % NEAR]));
    }
}

// A processor's own prefetching does not follow long strides.
INLINE void prefetch_point(const Pass *pass, const Line *line, int j) {
    index_t at = source_position(pass, line, j) * (FROM_PAIRS ? 2 : 1);
    if (at < pass->source_count) prefetch(pass->source + line->source + at * pass->source_stride, 1);
}

// The first of the next lines follows these.
INLINE void load_lines(const Pass *pass, const Line *lines, Complex *points) {
    // Half of Bluestein's points are zeros.
    int count = CHIRPS_SOURCE ? (pass->length - 1) / pass->source_step + 1 : POINTS;
    ROLLED for (int j = 0; j < count; j++) {
        points[j] = load(pass, lines, j);
        if (!READS_ALONG) prefetch_point(pass, lines + LANES, j);
    }
    for (int j = count; j < POINTS; j++) points[j] = (Complex)(0);
    if (FOLLOWS_A_PASS) twiddle(pass, lines, points);
}

INLINE void store_lines(const Pass *pass, const Line *lines, const Complex *points) {
#if ENDS_BY_UNTANGLING
    ROLLED for (int k = 0; k <= POINTS / 2; k++) {
        Complex v[2] = {points[k], points[k ? POINTS - k : 0]};
        untangle(pass, k, v);
        store(pass, lines, k, v[0]);
        store(pass, lines, POINTS - k, v[1]);
    }
#else
    int count = IS_CROPPED ? (pass->target_count - 1) / pass->target_step + 1 : POINTS;
    if (CHIRPS_LINES) count = pass->chirp_length;
    ROLLED for (int j = 0; j < count; j++) store(pass, lines, j, points[j]);
#endif
}

KERNEL(PARAMETERS) {
    Pass pass;
    TAKE_ARGUMENTS(pass)
    Complex buffers[2][POINTS];
    index_t first = get_group_id(0) * WIDTH, end = min(first + WIDTH, pass.lines);
    for (; first < end; first += LANES) {
        Line lines[LANES + 1];
        UNROLLED for (int lane = 0; lane <= LANES; lane++) locate(&pass, first + lane, lines + lane);
        load_lines(&pass, lines, buffers[0]);
#define RUN(stage) run##stage(&pass, lines, buffers[stage % 2], buffers[1 - stage % 2]);
        EACH_STAGE(RUN)
        store_lines(&pass, lines, buffers[STAGES % 2]);
    }
}
