// A filter over any window of an image that has been padded for it, so a tap is just an offset.
// A work item computes LANES neighbouring results in each of RUN rows.
//
// SciPy truncates a sum of doubles to make an integer, so the last bit can decide. IS_TRUNCATED sums
// therefore have its order and its roundings. With a PAIRING of 1 or -1, the first tap is the
// centre, and each other one is added to its opposite, or has it subtracted.
#if IS_TRUNCATED
#pragma OPENCL FP_CONTRACT OFF
#define IN_ORDER _Pragma("clang loop vectorize(disable)")  // Intel's compiler would regroup the sum
#else
#define IN_ORDER
#endif

#if PAIRING
#define TERM(READ, at, offsets, tap)                                                   \
    (tap ? READ(at, offsets[tap]) + PAIRING * READ(at, 2 * offsets[0] - offsets[tap]) \
         : READ(at, offsets[0]))
#else
#define TERM(READ, at, offsets, tap) READ(at, offsets[tap])
#endif

// Floats can only say which sums are too near a whole number to truncate (IS_SCREENED). Doubles then
// settle those. A device without doubles takes them for whole, so that a flat region stays flat.
#if IS_SETTLED
#define LOAD_DOUBLE(at, offset) (double)LOAD(at, offset)
static float settled(global const Source *at, global const Index *offsets,
                     global const double *weights, int taps) {
    double total = 0;
    IN_ORDER for (int tap = 0; tap < taps; tap++)
        total += TERM(LOAD_DOUBLE, at, offsets, tap) * weights[tap];
    return trunc(total);
}
#endif

KERNEL(global const uchar *x_memory, long x_offset, global uchar *y_memory, long y_offset,
       global const uchar *offsets_memory, long offsets_offset, global const uchar *weights_memory,
       long weights_offset, global const uchar *doubles, long doubles_offset, int taps,
       float tolerance, int rounds, Index items, Index width, Index rows,
       Index pitch EACH_OUTER_AXIS(DECLARE_AXIS)) {
    global const Source *x = (global const Source *)x_memory + x_offset;
    global Target *y = (global Target *)y_memory + y_offset;
    global const Index *offsets = (global const Index *)offsets_memory;
    global const Value *weights = (global const Value *)weights_memory + weights_offset;
    Index columns = (width + LANES - 1) / LANES, runs = (rows + RUN - 1) / RUN;
    Index item = (Index)get_global_id(0) * rounds, end = min(item + rounds, items);
    for (; item < end; item++) {
        Index run = item / columns, plane = run / runs, row = (run - plane * runs) * RUN;
        // A row's last vector moves back to fit, and so stores some results again.
        Index column = min((item - run * columns) * LANES, width - LANES);
        global Target *results = y + (plane * rows + row) * width + column;
        global const Source *first = x + column;
        EACH_OUTER_AXIS(MOVE_ON_AXIS)

        global const Source *at[RUN];
        Values totals[RUN], magnitudes[RUN];
        UNROLLED for (int j = 0; j < RUN; j++) {
            at[j] = first + min(row + j, rows - 1) * pitch;
            totals[j] = IDENTITY, magnitudes[j] = 0;
        }
        IN_ORDER for (int tap = 0; tap < taps; tap++) {
            Value weight = HAS_WEIGHTS ? weights[tap] : 0;
            if (SKIPS_ZEROS && weight == 0) continue;
            UNROLLED for (int j = 0; j < RUN; j++) {
                Values term = TERM(LOAD, at[j], offsets, tap);
                totals[j] = FOLD(totals[j], term, weight);
#if IS_SCREENED
                magnitudes[j] = mad(fabs(term), fabs(weight), magnitudes[j]);
#endif
            }
        }

        UNROLLED for (int j = 0; j < RUN; j++) {
            if (row + j >= rows) continue;
            Values total = totals[j];
#if IS_SCREENED
            Values error = tolerance * magnitudes[j];
#if IS_SETTLED
            if (trunc(total - error) != trunc(total + error))
                total = settled(at[j], offsets, (global const double *)doubles, taps);
#else
            total = fabs(total - rint(total)) <= error ? rint(total) : total;
#endif
#endif
            store_total(total, taps, results + j * width);
        }
    }
}
