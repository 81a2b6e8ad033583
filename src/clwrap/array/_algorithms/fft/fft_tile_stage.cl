// A stage of fft_tiles.cl. A line has COUNT butterflies, which each join RADIX transforms of SPAN
// points into a longer one. They are dealt to the work items in ROUNDS, and the values of each
// round lie side by side in v.
#define ROUNDS ((WIDTH * COUNT + GROUP - 1) / GROUP)
// The second half of Bluestein's points is zeros at the start, and unwanted at the end.
#define IS_PADDING(q) (2 * (q) > RADIX)

// Says whether the work item has a butterfly in this round: number t, of a row of the tile.
INLINE bool OF_STAGE(deal)(int round, uint *row, uint *t) {
    uint number = (uint)get_local_id(0) + round * GROUP;
    *row = IS_ALONG ? number / COUNT : number % WIDTH;
    *t = IS_ALONG ? number % COUNT : number / WIDTH;
    return (round + 1) * GROUP <= WIDTH * COUNT || number < WIDTH * COUNT;
}

INLINE void OF_STAGE(read)(const Pass *pass, local const Word *tile, int part, Complex *v) {
    UNROLLED for (int round = 0; round < ROUNDS; round++, v += RADIX) {
        uint row, t;
        if (!OF_STAGE(deal)(round, &row, &t)) continue;
#if IS_FIRST
        Line line;
        locate(pass, (index_t)get_group_id(0) * WIDTH + row, &line);
        UNROLLED for (int q = 0; q < RADIX; q++)
            v[q] = CHIRPS_SOURCE && IS_PADDING(q) ? (Complex)(0) : load(pass, &line, t + q * COUNT);
#if FOLLOWS_A_PASS
        // Each point's twiddle is the product of two, which takes far fewer look-ups.
        UNROLLED for (int q = 0; q < RADIX; q++) {
            Point twiddle = pass_twiddle(pass, &line, t + (q - q % 4) * COUNT);
            if (q % 4) twiddle = times(twiddle, pass_twiddle(pass, &line, q % 4 * COUNT));
            v[q] = times(v[q], twiddle);
        }
#endif
#elif UNTANGLES
        SET_PART(v[0], part, tile[row * READ_PITCH + t]);
        uint mirror = MIRRORS ? POINTS - 1 - t : t ? POINTS - t : 0;
        SET_PART(v[1], part, tile[(MIRRORS ? row ^ 1 : row) * READ_PITCH + mirror]);
#else
        local const Word *first = tile + (row * READ_PITCH + t + t / SPAN * READ_GAP);
        UNROLLED for (int q = 0; q < RADIX; q++)
            SET_PART(v[q], part, first[q * (COUNT + COUNT / SPAN * READ_GAP)]);
#endif
    }
}

INLINE void OF_STAGE(compute)(const Pass *pass, Complex *v) {
    UNROLLED for (int round = 0; round < ROUNDS; round++, v += RADIX) {
        uint row, t;
        if (!OF_STAGE(deal)(round, &row, &t)) continue;
        Line line;
        locate(pass, (index_t)get_group_id(0) * WIDTH + row, &line);
#if UNTANGLES
        untangle(pass, target_position(pass, &line, t), v);
#else
#if SPAN > 1
        global const Point *twiddles = pass->twiddles + FIRST_TWIDDLE + t % SPAN;
        UNROLLED for (int q = 1; q < RADIX; q++) v[q] = turned(v[q], twiddles[(q - 1) * SPAN]);
#endif
        DFT(v);
#endif
#if CONVOLVES
        // One transform ends here, and the next starts on the same points.
        UNROLLED for (int q = 0; q < RADIX; q++) v[q] = filtered(pass, &line, t + q * COUNT, v[q]);
        DFT(v);
#endif
    }
}

INLINE void OF_STAGE(write)(const Pass *pass, local Word *tile, int part, const Complex *v) {
    UNROLLED for (int round = 0; round < ROUNDS; round++, v += RADIX) {
        uint row, t;
        if (!OF_STAGE(deal)(round, &row, &t)) continue;
#if IS_LAST
        index_t number = (index_t)get_group_id(0) * WIDTH + row;
        if (number >= pass->lines) continue;
        Line line;
        locate(pass, number, &line);
#if UNTANGLES
#if MIRRORS
        // Each pair of results is stored once, by the lower. Two of the lines mirror themselves.
        index_t done = pass->target_step;
        if (number % 2 && (line.frequency == done || 2 * line.frequency == done)) continue;
        if (2 * target_position(pass, &line, t) > pass->length) continue;
#endif
        store(pass, &line, t, v[0]);
        line.target_first = -line.target_first;
        store(pass, &line, POINTS - t, v[1]);
#else
        UNROLLED for (int q = 0; q < RADIX; q++) {
            if (CHIRPS_TARGET && IS_PADDING(q)) break;
            store(pass, &line, t + q * COUNT, v[q]);
        }
#endif
#else
        uint block = t / WRITE_SPAN * (RADIX * WRITE_SPAN + WRITE_GAP);
        local Word *first = tile + (row * WRITE_PITCH + block + t % WRITE_SPAN);
        UNROLLED for (int q = 0; q < RADIX; q++) first[q * WRITE_SPAN] = PART(v[q], part);
#endif
    }
}
