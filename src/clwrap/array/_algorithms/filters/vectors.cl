// A filter over any window, for a CPU. The image has been padded, so a tap is just an offset. A work
// item computes LANES neighbouring results in each of RUN rows, `rounds` times.
#if IS_TRUNCATED
#pragma OPENCL FP_CONTRACT OFF
#endif

typedef struct { long weight, offset; } Tap;

KERNEL(global const uchar *x_memory, long x_offset, global uchar *y_memory, long y_offset,
       global const uchar *weights_memory, long weights_offset, global const uchar *taps_memory,
       int count, int rounds, Index items, Index width, Index rows,
       Index pitch EACH_OUTER_AXIS(DECLARE_AXIS)) {
    global const Value *weights = (global const Value *)weights_memory + weights_offset;
    global const Tap *taps = (global const Tap *)taps_memory;
    Index columns = (width + LANES - 1) / LANES, runs = (rows + RUN - 1) / RUN;
    Index item = (Index)get_global_id(0) * rounds, end = min(item + rounds, items);
    for (; item < end; item++) {
        Index run = item / columns, plane = run / runs, row = (run - plane * runs) * RUN;
        // A row's last vector moves back to fit, and so stores some results again.
        Index column = min((item - run * columns) * LANES, width - LANES);
        global Target *y = (global Target *)y_memory + y_offset + (plane * rows + row) * width + column;
        global const Source *x = (global const Source *)x_memory + x_offset + column;
        EACH_OUTER_AXIS(MOVE_ON_AXIS)

        global const Source *at[RUN];
        Values totals[RUN];
        UNROLLED for (int j = 0; j < RUN; j++)
            at[j] = x + min(row + j, rows - 1) * pitch, totals[j] = IDENTITY;
        IN_ORDER for (int k = 0; k < count; k++) {
            Value weight = HAS_WEIGHTS ? weights[taps[k].weight] : 0;
            if (SKIPS_ZEROS && weight == 0) continue;
            UNROLLED for (int j = 0; j < RUN; j++) {
                Values term = LOAD(at[j], taps[k].offset);
#if PAIRING
                if (k) term += PAIRING * LOAD(at[j], 2 * taps[0].offset - taps[k].offset);
#endif
                totals[j] = FOLD(totals[j], term, weight);
            }
#if IS_LOGICAL
            if (k % 8 == 7 && are_decided(totals)) break;
#endif
        }
        UNROLLED for (int j = 0; j < RUN; j++)
            if (row + j < rows) store_total(totals[j], count, y + j * width);
    }
}
