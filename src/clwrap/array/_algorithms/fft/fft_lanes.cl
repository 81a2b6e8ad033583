// A pass for CPUs. A work item transforms LANES lines at once, one in each lane of its vectors.
// They lie in local memory, since a thread's stack may be too small.
#define NEAR 16

// Where the stages expect point j. Transposed, they leave it there.
INLINE uint reversed(uint j) {
#define PLUS_DIGIT(stage) + reversed_digit##stage(j)
    return 0 EACH_STAGE(PLUS_DIGIT);
}

// A processor's own prefetching does not follow long strides.
INLINE void prefetch_point(const Pass *pass, const Line *line, int j) {
    index_t at = source_position(pass, line, j) * (FROM_PAIRS + FROM_ADJACENT_PAIRS ? 2 : 1);
    if (at >= pass->source_count) return;
    prefetch(pass->source + line->source + at * pass->source_stride, 1);
}

// `lines` has one more than the lanes: the first of the next round.
INLINE void load_lines(const Pass *pass, const Line *lines, local Complex *points) {
    // Half of Bluestein's points are zeros.
    int count = CHIRPS_SOURCE ? (pass->length - 1) / pass->source_step + 1 : POINTS;
    Complex near[NEAR], far;
    ROLLED for (int j = 0; j < count; j++) {
        Complex v = load(pass, lines, j);
#if FOLLOWS_A_PASS
        // Each point's twiddle is the product of two, which takes far fewer look-ups.
        if (j < NEAR) near[j] = GATHER(pass_twiddle, pass, lines, j);
        if (j % NEAR == 0) far = GATHER(pass_twiddle, pass, lines, j);
        v = times(v, times(far, near[j % NEAR]));
#endif
        points[reversed(j)] = v;
        if (!READS_ALONG) prefetch_point(pass, lines + LANES, j);
    }
    ROLLED for (int j = count; j < POINTS; j++) points[reversed(j)] = (Complex)(0);
}

INLINE void store_lines(const Pass *pass, const Line *lines, local const Complex *points) {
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
    ROLLED for (int j = 0; j < count; j++)
        store(pass, lines, j, points[IS_CONVOLUTION ? reversed(j) : j]);
#endif
}

KERNEL(PARAMETERS) {
    Pass pass;
    TAKE_ARGUMENTS(pass)
    local Complex points[POINTS];
    index_t first = get_group_id(0) * WIDTH, end = min(first + WIDTH, pass.lines);
    for (; first < end; first += LANES) {
        Line lines[LANES + 1];
        UNROLLED for (int i = 0; i <= LANES; i++) locate(&pass, first + i, lines + i);
        load_lines(&pass, lines, points);
#define RUN(stage) run##stage(&pass, points, false);
        EACH_STAGE(RUN)
#if IS_CONVOLUTION
        ROLLED for (int j = 0; j < POINTS; j++) points[j] = filtered(&pass, lines, j, points[j]);
#define RUN_TRANSPOSED(stage) run##stage(&pass, points, true);
        EACH_STAGE_BACKWARDS(RUN_TRANSPOSED)
#endif
        store_lines(&pass, lines, points);
    }
}
