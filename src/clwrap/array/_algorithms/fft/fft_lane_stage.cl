// A stage of fft_lanes.cl, from one buffer to the other.
INLINE void OF_STAGE(run)(const Pass *pass, const Line *lines, const Complex *from, Complex *to) {
    ROLLED for (uint t = 0; t < COUNT; t++) {
        Complex v[RADIX];
        UNROLLED for (int q = 0; q < RADIX; q++) v[q] = from[t + q * COUNT];
        OF_STAGE(butterfly)(pass, lines, t, v);
        Complex *first = to + (t / WRITE_SPAN * (RADIX * WRITE_SPAN) + t % WRITE_SPAN);
        UNROLLED for (int q = 0; q < RADIX; q++) first[q * WRITE_SPAN] = v[q];
    }
}
