// Butterfly t of a stage's COUNT. It joins RADIX transforms of SPAN points into a longer one.
INLINE void OF_STAGE(butterfly)(const Pass *pass, const Line *lines, uint t, Complex *v) {
#if UNTANGLES
    untangle(pass, t, v);
#else
#if SPAN > 1
    global const Point *twiddles = pass->twiddles + FIRST_TWIDDLE + t % SPAN;
    UNROLLED for (int q = 1; q < RADIX; q++) v[q] = turned(v[q], twiddles[(q - 1) * SPAN]);
#endif
    DFT(v);
#endif
#if CONVOLVES
    // One transform ends here, and the inverse starts on the same points, as that of conjugates.
    UNROLLED for (int q = 0; q < RADIX; q++)
        v[q] = conjugate(times(v[q], GATHER(chirp_spectrum, pass, lines, t + q * COUNT)));
    DFT(v);
#endif
}
