// LU with partial pivoting of up to WIDTH columns, by one group. It also exchanges the rows of the
// `done` columns before those.

typedef struct {
    Real size;
    int row;
} Candidate;

static Candidate better(Candidate a, Candidate b) {
    bool is_second = b.size > a.size || (b.size == a.size && b.row < a.row);
    a.size = is_second ? b.size : a.size;
    a.row = is_second ? b.row : a.row;
    return a;
}

// Clears column `step` below its pivot, and finds this work item's candidate in the next one.
static Candidate eliminate(global T *panel, long stride, int rows, int columns, int step,
                           const T *pivot_row, T pivot) {
    Candidate best = {-1, 0};
    for (int row = first_own_row(step + 1); row < rows; row += GROUP) {
        global T *line = panel + row;
        T values[WIDTH];
        UNROLLED for (int j = 0; j < WIDTH; j++)
            values[j] = j > step && j < columns ? line[j * stride] : (T)(0);
        T multiplier = size_of(pivot) == 0 ? (T)(0) : over(line[step * stride], pivot);
        line[step * stride] = multiplier;
        T next = (T)(0);
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            T value = values[j] - times(multiplier, pivot_row[j]);
            if (j > step && j < columns) line[j * stride] = value;
            if (j == step + 1) next = value;
        }
        Candidate own = {size_of(next), row};
        best = better(best, own);
    }
    return best;
}

KERNEL(global uchar *panel_memory, long panel_offset,
       global uchar *pivots_memory, long pivots_offset,
       global uchar *swaps_memory, long swaps_offset,
       global uchar *failed_memory, long failed_offset,
       long panel_batch, long stride, long pivots_batch, int rows, int columns, int done) {
    local Real sizes[GROUP + WIDTH];
    local int places[GROUP + WIDTH];
    local T shared_row[WIDTH];
    long batch = get_group_id(0);
    int item = get_local_id(0);
    global T *panel = (global T *)panel_memory + panel_offset + batch * panel_batch;
    global T *pivots = (global T *)pivots_memory + pivots_offset + batch * pivots_batch;
    global int *swaps = (global int *)swaps_memory + swaps_offset + batch * WIDTH;
    global int *failed = (global int *)failed_memory + failed_offset + batch;

    Candidate best = {-1, 0};
    for (int row = item; row < rows; row += GROUP) {
        Candidate own = {size_of(panel[row]), row};
        best = better(best, own);
    }
    for (int step = 0; step < columns; step++) {
        // WIDTH work items narrow the candidates down, and then each picks the best of theirs.
        sizes[item] = best.size, places[item] = best.row;
        SYNC_ALL;
        if (item < WIDTH) {
            UNROLLED for (int k = WIDTH; k < GROUP; k += WIDTH) {
                Candidate other = {sizes[item + k], places[item + k]};
                best = better(best, other);
            }
            sizes[GROUP + item] = best.size, places[GROUP + item] = best.row;
        }
        SYNC;
        UNROLLED for (int k = 0; k < WIDTH; k++) {
            Candidate other = {sizes[GROUP + k], places[GROUP + k]};
            best = better(best, other);
        }

        for (int j = item - done; j < columns; j += GROUP) {
            global T *column = panel + j * stride;
            T chosen = column[best.row], displaced = column[step];
            column[best.row] = displaced, column[step] = chosen;
            if (j >= 0) shared_row[j] = chosen;
        }
        SYNC_ALL;
        T pivot = shared_row[step], pivot_row[WIDTH];
        UNROLLED for (int j = 0; j < WIDTH; j++) pivot_row[j] = j < columns ? shared_row[j] : (T)(0);
        if (item == 0) {
            swaps[step] = best.row;
            pivots[step] = best.row == step ? pivot : -pivot;
            if (best.size == 0) *failed = 1;
        }
        best = eliminate(panel, stride, rows, columns, step, pivot_row, pivot);
    }
}
