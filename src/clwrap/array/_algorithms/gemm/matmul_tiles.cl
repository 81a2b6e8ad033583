// For GPUs: each work item keeps ITEM_ROWS x ITEM_COLUMNS results in registers. The group takes STEPS
// of the inner axis at a time through a tile in local memory for each matrix, and fetches the next
// ones while it multiplies.

// One step of RUN lines, aligned so that one instruction moves it. In a tile that is `runs` runs
// wide, run r has the lines r, r + runs, r + 2 * runs and so on. Neighbouring work items then read
// and write neighbouring elements of global memory, at any alignment.
typedef struct __attribute__((aligned(RUN * sizeof(T)))) {
    T at[RUN];
} Run;

#define LEFT_RUNS (HEIGHT / RUN)
#define RIGHT_RUNS (WIDTH / RUN)
// One more run in each step puts the next step in other banks.
#define LEFT_TILE (STEPS * (LEFT_RUNS + 1))
#define RIGHT_TILE (STEPS * (RIGHT_RUNS + 1))
// The most runs of one tile that a work item fetches.
#define MOST_FETCHED ((STEPS * (HEIGHT > WIDTH ? LEFT_RUNS : RIGHT_RUNS) + GROUP - 1) / GROUP)

typedef struct {
    int step, run;
} Slot;

// Numbers a tile's slots in the order of global memory, which goes `along` the lines or across them.
// Every size is a power of two, so the slot of `item + k * GROUP` is the sum of those two's slots.
static Slot slot_at(uint index, uint runs, bool along) {
    Slot slot;
    slot.step = along ? index % STEPS : index / runs;
    slot.run = along ? index / STEPS : index % runs;
    return slot;
}

// Whether this work item has a k-th slot to fill.
static bool has_slot(int k, int runs) {
    int slots = STEPS * runs;
    return slots >= GROUP ? k * GROUP < slots : k == 0 && (int)get_local_id(0) < slots;
}

// Moves the start of the lines to this work item's first slot.
static void start_fetching(Lines *lines, int runs, bool along, bool is_dense) {
    // A stride that the compiler knows saves it a multiplication for each load.
    if (is_dense && along) lines->step_stride = 1;
    if (is_dense && !along) lines->line_stride = 1;
    Slot own = slot_at(get_local_id(0), runs, along);
    lines->first += own.step * lines->step_stride + own.run * lines->line_stride;
}

// Loads this work item's share of a tile. What lies outside the matrix counts as 0.
static void fetch(Run *fetched, const Lines *lines, index_t depth, int runs, bool along,
                  bool is_whole) {
    Slot own = slot_at(get_local_id(0), runs, along);
    UNROLLED for (int k = 0; k < MOST_FETCHED; k++) {
        Slot further = slot_at(k * GROUP, runs, along);
        UNROLLED for (int e = 0; e < RUN; e++) {
            int step = further.step, line = further.run + e * runs;
            bool is_inside = is_whole || (step < depth - own.step && line < lines->count - own.run);
            index_t offset = step * lines->step_stride + line * lines->line_stride;
            fetched[k].at[e] = has_slot(k, runs) && is_inside ? lines->first[offset] : (T)(0);
        }
    }
}

static void fill_tile(local Run *tile, const Run *fetched, int runs, bool along) {
    Slot own = slot_at(get_local_id(0), runs, along);
    tile += own.step * (runs + 1) + own.run;
    UNROLLED for (int k = 0; k < MOST_FETCHED; k++) {
        Slot further = slot_at(k * GROUP, runs, along);
        if (has_slot(k, runs)) tile[further.step * (runs + 1) + further.run] = fetched[k];
    }
}

static void fetch_both(Run *next_left, Run *next_right, const Block *block) {
    // Most tiles lie within the matrices, and get a copy of the code that has no tests.
    if (block->depth >= STEPS && block->left.count == HEIGHT && block->right.count == WIDTH) {
        fetch(next_left, &block->left, block->depth, LEFT_RUNS, LEFT_ALONG, true);
        fetch(next_right, &block->right, block->depth, RIGHT_RUNS, RIGHT_ALONG, true);
    } else {
        fetch(next_left, &block->left, block->depth, LEFT_RUNS, LEFT_ALONG, false);
        fetch(next_right, &block->right, block->depth, RIGHT_RUNS, RIGHT_ALONG, false);
    }
}

// How far a work item's i-th line is from its first.
static int line_of(int i, int items, int runs) {
    return i / RUN * items + i % RUN * runs;
}

static void write_results(const Block *block, int down, int across,
                          T totals[ITEM_ROWS][ITEM_COLUMNS]) {
    index_t column_stride = block->column_stride;
    global T *out = block->out + down * block->row_stride + across * column_stride;
    index_t rows = block->left.count - down, columns = block->right.count - across;
    UNROLLED for (int i = 0; i < ITEM_ROWS; i++) {
        int row = line_of(i, ITEMS_DOWN, LEFT_RUNS);
        if (row >= rows) continue;
        global T *line = out + row * block->row_stride;
        // A row's loads all come before its stores, so that they wait for memory together.
        UNROLLED for (int j = 0; j < ITEM_COLUMNS; j++) {
            int column = line_of(j, ITEMS_ACROSS, RIGHT_RUNS);
            totals[i][j] = scaled(block->alpha, totals[i][j]);
            if (READS_OUT) {
                T old = column < columns ? line[column * column_stride] : (T)(0);
                totals[i][j] = ADD(totals[i][j], scaled(block->beta, old));
            }
        }
        UNROLLED for (int j = 0; j < ITEM_COLUMNS; j++) {
            int column = line_of(j, ITEMS_ACROSS, RIGHT_RUNS);
            if (column < columns) line[column * column_stride] = totals[i][j];
        }
    }
}

static void multiply_tiles(Block *block, local Run *left_tile, local Run *right_tile) {
    uint item = get_local_id(0);
#if ITEMS_DOWN % 4 == 0 && ITEMS_ACROSS % 8 == 0
    // Each 32 work items, which a GPU runs together, zigzag over 4 x 8 places. They then read the
    // fewest different runs from local memory.
    int down = item / 32 / (ITEMS_ACROSS / 8) * 4 + item / 16 % 2 * 2 + item % 2;
    int across = item / 32 % (ITEMS_ACROSS / 8) * 8 + item / 2 % 8;
#else
    int down = item / ITEMS_ACROSS, across = item % ITEMS_ACROSS;
#endif
    T totals[ITEM_ROWS][ITEM_COLUMNS];
    UNROLLED for (int i = 0; i < ITEM_ROWS; i++)
        UNROLLED for (int j = 0; j < ITEM_COLUMNS; j++) totals[i][j] = (T)(0);

    Run next_left[MOST_FETCHED], next_right[MOST_FETCHED];
    start_fetching(&block->left, LEFT_RUNS, LEFT_ALONG, LEFT_DENSE);
    start_fetching(&block->right, RIGHT_RUNS, RIGHT_ALONG, RIGHT_DENSE);
    fetch_both(next_left, next_right, block);
    while (block->depth > 0) {
        fill_tile(left_tile, next_left, LEFT_RUNS, LEFT_ALONG);
        fill_tile(right_tile, next_right, RIGHT_RUNS, RIGHT_ALONG);
        SYNC;
        block->left.first += STEPS * block->left.step_stride;
        block->right.first += STEPS * block->right.step_stride;
        block->depth -= STEPS;
        fetch_both(next_left, next_right, block);
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Run a[ITEM_ROWS / RUN], b[ITEM_COLUMNS / RUN];
            UNROLLED for (int k = 0; k < ITEM_ROWS / RUN; k++)
                a[k] = left_tile[step * (LEFT_RUNS + 1) + down + k * ITEMS_DOWN];
            UNROLLED for (int k = 0; k < ITEM_COLUMNS / RUN; k++)
                b[k] = right_tile[step * (RIGHT_RUNS + 1) + across + k * ITEMS_ACROSS];
            UNROLLED for (int i = 0; i < ITEM_ROWS; i++) {
                UNROLLED for (int j = 0; j < ITEM_COLUMNS; j++)
                    totals[i][j] =
                        MULTIPLY_ADD(a[i / RUN].at[i % RUN], b[j / RUN].at[j % RUN], totals[i][j]);
            }
        }
        SYNC;
    }
    write_results(block, down, across, totals);
}
