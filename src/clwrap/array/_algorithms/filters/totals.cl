// What every filter ends with. `Values` has LANES numbers.
static void store_total(Values total, int taps, global Target *at) {
#if IS_MEAN
    union { Values all; Value lanes[LANES]; } mean = {total};
    UNROLLED for (int i = 0; i < LANES; i++) mean.lanes[i] = CLWRAP_DIVIDE(mean.lanes[i], (Value)taps);
    total = mean.all;
#endif
    STORE(at, total)
}

