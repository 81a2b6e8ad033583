// A stage of fft_lanes.cl. Each of its COUNT butterflies joins RADIX transforms of SPAN points into
// a longer one, in place. Transposed, it splits them instead.
INLINE void OF_STAGE(run)(const Pass *pass, local Complex *points, bool is_transposed) {
    ROLLED for (uint t = 0; t < COUNT; t++) {
        local Complex *first = points + (t / SPAN * (RADIX * SPAN) + t % SPAN);
        Complex v[RADIX];
        UNROLLED for (int q = 0; q < RADIX; q++) v[q] = first[q * SPAN];
        if (is_transposed) DFT(v);
#if SPAN > 1
        global const Point *twiddles = pass->twiddles + FIRST_TWIDDLE + t % SPAN;
        UNROLLED for (int q = 1; q < RADIX; q++) v[q] = turned(v[q], twiddles[(q - 1) * SPAN]);
#endif
        if (!is_transposed) DFT(v);
        UNROLLED for (int q = 0; q < RADIX; q++) first[q * SPAN] = v[q];
    }
}

INLINE uint OF_STAGE(reversed_digit)(uint j) { return j / (COUNT / SPAN) % RADIX * SPAN; }
