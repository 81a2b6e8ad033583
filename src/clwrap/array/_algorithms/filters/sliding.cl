// A filter over any window, for a GPU. The window is a list of lines along the axis SLIDE. A work item
// slides registers along each for RUN results, so it loads an element once for all of them.
// FILTERED has a bit for each of the AXES on which the window is longer than 1.

typedef struct { int weight, length, shifts[AXES]; } Line;  // `weight` is the index of its first
typedef struct { Index at[AXES], lengths[AXES], strides[AXES]; Value cval; } Place;

// The offset of the image's line under one of the window's, or -1 for a line of `cval`.
static Index start_of(const Place *place, global const Line *line) {
    Index start = 0;
    bool is_outside = false;
    UNROLLED for (int axis = 0; axis < AXES; axis++) {
        if (axis == SLIDE) continue;
        Index i = place->at[axis];
        if (FILTERED >> axis & 1) {
            Index wanted = i + line->shifts[axis];
            i = source_index(wanted, place->lengths[axis]);
            is_outside |= IS_CONSTANT && i != wanted;
        }
        start += i * place->strides[axis];
    }
    return is_outside ? -1 : start;
}

static Value element(global const Source *x, const Place *place, Index start, Index wanted) {
    Index i = source_index(wanted, place->lengths[SLIDE]);
    if (IS_CONSTANT && (start < 0 || i != wanted)) return place->cval;
    return LOAD(x, start + i * place->strides[SLIDE]);
}

// Fills `values` with the `count` elements from `first` on, but at most RUN.
static void fetch(Value *values, global const Source *x, const Place *place, Index start,
                  Index first, int count) {
    if (start >= 0 && first >= 0 && first + RUN <= place->lengths[SLIDE]) {
        global const Source *from = x + (start + first * place->strides[SLIDE]);
        UNROLLED for (int j = 0; j < RUN; j++)
            if (j < count) values[j] = LOAD(from, j * place->strides[SLIDE]);
    } else {
        UNROLLED for (int j = 0; j < RUN; j++)
            if (j < count) values[j] = element(x, place, start, first + j);
    }
}

#if IS_SETTLED
// The sum for the result at `i`, with SciPy's order and roundings. Each of `taps` is one element.
static double exact_sum(global const Source *x, const Place *place, Index i, global const Line *taps,
                        int count, global const double *weights) {
#pragma OPENCL FP_CONTRACT OFF
    double total = 0;
#if PAIRING
    // In a flat region every sum is doubtful, so a symmetric line inside the image has a short way.
    Index centre = i + taps[0].shifts[SLIDE], reach = count - 1, step = place->strides[SLIDE];
    if (centre >= reach && centre + reach < place->lengths[SLIDE]) {
        x += start_of(place, taps) + centre * step;
        total = LOAD(x, 0) * weights[reach];
        IN_ORDER for (Index k = 0, apart = reach * step; k < reach; k++, apart -= step)
            total += ((double)LOAD(x, -apart) + PAIRING * (double)LOAD(x, apart)) * weights[k];
        return total;
    }
#endif
    IN_ORDER for (int k = 0; k < count; k++) {
        Index start = start_of(place, taps + k), shift = taps[k].shifts[SLIDE];
        double term = element(x, place, start, i + shift);
        if (PAIRING && k)
            term += PAIRING * (double)element(x, place, start, i + 2 * taps[0].shifts[SLIDE] - shift);
        total += term * weights[taps[k].weight];
    }
    return total;
}
#endif

KERNEL(global const uchar *x_memory, long x_offset, global uchar *y_memory, long y_offset,
       global const uchar *weights_memory, long weights_offset, int weight_step, Value cval,
       global const uchar *lines, int line_count, int taps,
#if IS_SETTLED
       global const uchar *exact_taps, int exact_count, global const uchar *doubles, Value tolerance,
#endif
       Index items, LENGTH_PARAMETERS) {
    global const Source *x = (global const Source *)x_memory + x_offset;
    global Target *y = (global Target *)y_memory + y_offset;
    Index rest = get_global_id(0), stride = 1;
    if (rest >= items) return;
    Place place = {.lengths = {LENGTHS}, .cval = cval};
    UNROLLED for (int axis = AXES - 1; axis >= 0; axis--) {
        int step = axis == SLIDE ? RUN : 1;
        Index count = (place.lengths[axis] + step - 1) / step, above = axis ? rest / count : 0;
        place.at[axis] = (rest - above * count) * step, place.strides[axis] = stride;
        y += place.at[axis] * stride;
        rest = above, stride *= place.lengths[axis];
    }

    Value window[2 * RUN - 1] = {0}, totals[RUN], peak = 0;
    UNROLLED for (int j = 0; j < RUN; j++) totals[j] = IDENTITY;
    for (int k = 0; k < line_count; k++) {
        global const Line *line = (global const Line *)lines + k;
        global const Value *weights = (global const Value *)weights_memory + weights_offset + line->weight;
        Index start = start_of(&place, line), first = place.at[SLIDE] + line->shifts[SLIDE];
        fetch(window, x, &place, start, first, RUN - 1);
        for (int tap = 0, length = line->length; tap < length; tap += RUN) {
            fetch(window + RUN - 1, x, &place, start, first + tap + RUN - 1, length - tap);
#if IS_SETTLED
            UNROLLED for (int j = 0; j < 2 * RUN - 1; j++) peak = fmax(peak, fabs(window[j]));
#endif
            UNROLLED for (int t = 0; t < RUN; t++) {
                if (tap + t >= length) continue;
                Value weight = HAS_WEIGHTS ? weights[(tap + t) * weight_step] : 0;
                if (SKIPS_ZEROS && weight == 0) continue;
                UNROLLED for (int j = 0; j < RUN; j++) totals[j] = FOLD(totals[j], window[t + j], weight);
            }
            UNROLLED for (int j = 0; j < RUN - 1; j++) window[j] = window[RUN + j];
        }
#if IS_LOGICAL
        if (are_decided(totals)) break;
#endif
    }

    uint doubtful = 0;
    UNROLLED for (int j = 0; j < RUN; j++) {
        if (place.at[SLIDE] + j >= place.lengths[SLIDE]) continue;
        store_total(totals[j], taps, y + j * place.strides[SLIDE]);
#if IS_SETTLED
        Value error = tolerance * peak;
        doubtful |= (uint)(trunc(totals[j] - error) != trunc(totals[j] + error)) << j;
#endif
    }
#if IS_SETTLED
    // Few sums are so near a whole number that their errors could change what they truncate to.
    while (doubtful) {
        int j = 31 - clz(doubtful);
        double total = exact_sum(x, &place, place.at[SLIDE] + j, (global const Line *)exact_taps,
                                 exact_count, (global const double *)doubles);
        store_total(trunc(total), taps, y + j * place.strides[SLIDE]);
        doubtful ^= 1 << j;
    }
#endif
}
