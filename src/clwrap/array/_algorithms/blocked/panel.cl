// What LU and QR share. One group factorises a panel of up to WIDTH columns, a column in each step.
// A column is not touched until its step, so most of the traffic is loads, which the caches serve.
// A work item has every GROUP-th row, and takes RUN of those at a time.

// The panel stays in global memory, where the work items must see each other's stores.
#define SYNC_ALL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// PoCL 3.1 misuses local memory that is passed to a function which it has not inlined.
#define INLINED __attribute__((always_inline))

// The measure by which LAPACK picks a pivot. NaN counts as the largest, so no search overlooks it.
static Real size_of(T a) {
    Real size = IS_REAL ? fabs(real_of(a)) : fabs(real_of(a)) + fabs(imag_of(a));
    return isnan(size) ? INFINITY : size;
}

// The first of this work item's rows that is not above `top`, which is at most WIDTH.
static int first_own_row(int top) {
    int item = get_local_id(0);
    return item < top ? item + GROUP : item;
}

static void load_run(T *run, global const T *first, int rows_left) {
    UNROLLED for (int i = 0; i < RUN; i++)
        run[i] = i * GROUP < rows_left ? first[i * GROUP] : (T)(0);
}

// Sets each element below row `step` to `element * scale / divisor`.
static void divide_column(global T *column, int rows, int step, Real scale, T divisor) {
    for (int row = first_own_row(step + 1); row < rows; row += RUN * GROUP) {
        T run[RUN];
        load_run(run, column + row, rows - row);
        UNROLLED for (int i = 0; i < RUN; i++)
            if (i * GROUP < rows - row) column[row + i * GROUP] = over(run[i] * scale, divisor);
    }
}

typedef struct {
    Real size;
    int row;
} Largest;

// From the diagonal down, subtracts the earlier columns times their weights from column `step`.
// Returns the first of this work item's largest results from row `searched` down.
static INLINED Largest update_column(global T *panel, long stride, int rows, int step,
                                     local const T *weights, int searched) {
    global T *column = panel + step * stride;
    Largest largest = {0, step};
    for (int row = first_own_row(step); row < rows; row += RUN * GROUP) {
        T run[RUN], earlier[RUN];
        load_run(run, column + row, rows - row);
        _Pragma("unroll 4") for (int k = 0; k < step; k++) {
            load_run(earlier, panel + k * stride + row, rows - row);
            UNROLLED for (int i = 0; i < RUN; i++) run[i] -= times(earlier[i], weights[k]);
        }
        UNROLLED for (int i = 0; i < RUN; i++) {
            int own = row + i * GROUP;
            if (own < rows) column[own] = run[i];
            if (own < rows && own >= searched && size_of(run[i]) > largest.size)
                largest.size = size_of(run[i]), largest.row = own;
        }
    }
    return largest;
}

// The largest of all the work items' sizes. `shared` has room for GROUP + WIDTH.
static INLINED Real group_max(Real size, local Real *shared) {
    int item = get_local_id(0);
    shared[item] = size;
    SYNC_ALL;
    if (item < WIDTH) {
        UNROLLED for (int k = WIDTH; k < GROUP; k += WIDTH) size = fmax(size, shared[item + k]);
        shared[GROUP + item] = size;
    }
    SYNC;
    UNROLLED for (int k = 0; k < WIDTH; k++) size = fmax(size, shared[GROUP + k]);
    return size;
}

// The sum of `a[k] * b[k]` for k below `count`.
static INLINED T short_dot(local const T *a, local const T *b, int count) {
    T sum = (T)(0);
    UNROLLED for (int k = 0; k < WIDTH; k++) sum += k < count ? times(a[k], b[k]) : (T)(0);
    return sum;
}

