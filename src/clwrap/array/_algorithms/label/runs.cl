// A run is some neighbouring pixels of one word. Those of word w have the numbers from w * RUNS.
// If the structure does not link a pixel to the one before it, each is a run of its own.

static uint clwrap_starts(uint pixels) { return RUNS == 32 ? pixels : pixels & ~(pixels << 1); }

// Which of a word's runs has a bit that is set.
static uint clwrap_run_at(uint pixels, uint bit) {
    return popcount(clwrap_starts(pixels) << (31 - bit)) - 1;
}

static uint clwrap_lowest_bit(uint mask) { return popcount(~mask & (mask - 1)); }
