// Householder QR, with LAPACK's reflectors. It leaves R in the panel's upper triangle, and fills
// the lower ones of v and z, such that Q = I - v @ adjoint(z).

// A power of two that brings a size near 1, so that squares neither overflow nor underflow.
static Real scale_for(Real size) {
    int most = sizeof(Real) == 4 ? 126 : 1022;
    return ldexp((Real)1, -clamp(ilogb(size), -most, most));
}

// With v as (1, tail / divisor), I - tau * v @ adjoint(v) turns (head, tail) into (beta, 0).
typedef struct {
    T tau, divisor;
    Real beta;
} Reflector;

static Reflector reflector_for(T head, Real tail_squares, bool has_tail) {
    Reflector reflector = {(T)(0), from_real(1), real_of(head)};
    if (has_tail || imag_of(head) != 0) {
        Real norm = sqrt(real_of(times(conjugate(head), head)) + tail_squares);
        reflector.beta = -copysign(norm, real_of(head));
        reflector.divisor = head - from_real(reflector.beta);
        reflector.tau = over_real(conjugate(reflector.divisor), -reflector.beta);
    }
    return reflector;
}

// This work item's share of the products of the scaled tail with each column, and with itself.
static void multiply_tail(T *products, T *squares, global const T *panel, long stride, int rows,
                          int columns, int step, Real scale) {
    *squares = (T)(0);
    UNROLLED for (int j = 0; j < WIDTH; j++) products[j] = (T)(0);
    for (int row = first_own_row(step + 1); row < rows; row += RUN * GROUP) {
        T tail[RUN], run[RUN];
        load_run(tail, panel + step * stride + row, rows - row);
        UNROLLED for (int i = 0; i < RUN; i++) {
            tail[i] = conjugate(tail[i] * scale);
            *squares += times(tail[i], conjugate(tail[i]));
        }
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            load_run(run, panel + min(j, columns - 1) * stride + row, rows - row);
            UNROLLED for (int i = 0; i < RUN; i++) products[j] += times(tail[i], run[i]);
        }
    }
}

KERNEL(global uchar *panel_memory, long panel_offset, global uchar *v_memory, long v_offset,
       global uchar *z_memory, long z_offset,
       long panel_batch, long vectors_batch, long stride, int rows, int columns) {
    local Real sizes[GROUP + WIDTH];
    local T terms[WIDTH][GROUP + 1], sums[GROUP], top_row[WIDTH], overlaps[WIDTH], divisor;
    // For k below j, column j of the panel loses `weights[j][k]` times column k of v. For the other
    // k, column j of z is made of that much of it.
    local T weights[WIDTH][WIDTH + 1];
    long batch = get_group_id(0);
    int item = get_local_id(0);
    global T *panel = (global T *)panel_memory + panel_offset + batch * panel_batch;
    global T *v = (global T *)v_memory + v_offset + batch * vectors_batch;
    global T *z = (global T *)z_memory + z_offset + batch * vectors_batch;

    for (int step = 0; step < columns; step++) {
        Largest own = update_column(panel, stride, rows, step, weights[step], step + 1);
        Real tail_size = group_max(own.size, sizes);
        T head = panel[step * stride + step], products[WIDTH], squares;
        if (item < columns) top_row[item] = panel[item * stride + step];
        Real scale = scale_for(fmax(tail_size, size_of(head)));
        multiply_tail(products, &squares, panel, stride, rows, columns, step, scale);
        UNROLLED for (int j = 0; j < WIDTH; j++) terms[j][item] = j == step ? squares : products[j];
        SYNC_ALL;
        // Each work item adds up WIDTH of one column's terms.
        T sum = (T)(0);
        local const T *share = &terms[item % WIDTH][item / WIDTH * WIDTH];
        UNROLLED for (int k = 0; k < WIDTH; k++) sum += share[k];
        sums[item] = sum;
        SYNC;

        // From here, a work item for each column. Its overlap is its product with the new v.
        Reflector reflector;
        if (item < columns) {
            T product = (T)(0);
            squares = (T)(0);
            UNROLLED for (int k = 0; k < GROUP; k += WIDTH)
                product += sums[k + item], squares += sums[k + step];
            reflector = reflector_for(head * scale, real_of(squares), tail_size != 0);
            overlaps[item] = top_row[item] + over(product, conjugate(reflector.divisor));
        }
        SYNC;
        if (item == step) {
            panel[step * stride + step] = from_real(CLWRAP_DIVIDE(reflector.beta, scale));
            for (int k = 0; k < step; k++) weights[step][k] = (T)(0);
            weights[step][step] = reflector.tau;
            divisor = reflector.divisor;
        } else if (item < columns) {
            T overlap = item > step ? overlaps[item] : (T)(0);
            T weight = times(reflector.tau, overlap - short_dot(overlaps, weights[item], step));
            T lost = short_dot(top_row, weights[item], step) + weight;
            if (item > step) panel[item * stride + step] = top_row[item] - lost;
            weights[item][step] = weight;
        }
        SYNC_ALL;
        divide_column(panel + step * stride, rows, step, scale, divisor);
    }

    // So far, v is below the panel's diagonal. The products need it with its ones and zeros.
    for (int row = item; row < rows; row += GROUP) {
        T line[WIDTH];
        UNROLLED for (int j = 0; j < WIDTH; j++)
            line[j] = j < min(row, columns) ? panel[j * stride + row] : from_real(j == row);
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            T sum = (T)(0);
            UNROLLED for (int k = j; k < WIDTH; k++)
                sum += k < columns ? times(line[k], weights[j][k]) : (T)(0);
            if (j < columns) v[j * stride + row] = line[j], z[j * stride + row] = sum;
        }
    }
}
