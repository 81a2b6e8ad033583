// Householder QR of up to WIDTH columns, by one group, with LAPACK's reflectors. It leaves R in the
// panel's upper triangle, and fills the lower ones of v and z, such that Q = I - v @ adjoint(z).
//
// A reflector changes the columns of z before its own just as it does the panel's after it. So the
// "live" column j is z's until the step passes it, and the panel's from there on.

// A power of two that brings a size near 1, so that squares neither overflow nor underflow.
static Real scale_for(Real size) {
    int most = sizeof(Real) == 4 ? 126 : 1022;
    return ldexp((Real)1, -clamp(ilogb(size), -most, most));
}

// Turns (head, tail) into (beta, 0) by I - conjugate(tau) * v @ adjoint(v). v is (1, tail * ratio).
typedef struct {
    T tau, ratio;
    Real beta;
} Reflector;

static Reflector reflector_for(T head, Real tail_squares, bool has_tail) {
    Reflector reflector = {(T)(0), (T)(0), real_of(head)};
    if (has_tail || imag_of(head) != 0) {
        Real norm = sqrt(real_of(times(conjugate(head), head)) + tail_squares);
        reflector.beta = -copysign(norm, real_of(head));
        reflector.tau = over_real(from_real(reflector.beta) - head, reflector.beta);
        reflector.ratio = over(from_real(1), head - from_real(reflector.beta));
    }
    return reflector;
}

KERNEL(global uchar *panel_memory, long panel_offset, global uchar *v_memory, long v_offset,
       global uchar *z_memory, long z_offset,
       long panel_batch, long vectors_batch, long stride, int rows, int columns) {
    local Real sizes[GROUP + WIDTH];
    local T terms[WIDTH][GROUP + 1], sums[GROUP], shared_weights[WIDTH], shared_tau, shared_ratio;
    long batch = get_group_id(0);
    int item = get_local_id(0);
    global T *panel = (global T *)panel_memory + panel_offset + batch * panel_batch;
    global T *v = (global T *)v_memory + v_offset + batch * vectors_batch;
    global T *z = (global T *)z_memory + z_offset + batch * vectors_batch;

    Real largest = 0;  // below the diagonal
    for (int row = first_own_row(1); row < rows; row += GROUP)
        largest = fmax(largest, size_of(panel[row]));
    for (int step = 0; step < columns; step++) {
        global const T *x = panel + step * stride;
        sizes[item] = largest;
        SYNC_ALL;
        T head = x[step];
        if (item < WIDTH) {
            UNROLLED for (int k = WIDTH; k < GROUP; k += WIDTH) largest = fmax(largest, sizes[item + k]);
            sizes[GROUP + item] = largest;
        }
        SYNC;
        UNROLLED for (int k = 0; k < WIDTH; k++) largest = fmax(largest, sizes[GROUP + k]);
        Real scale = scale_for(fmax(largest, size_of(head)));

        // The products of the scaled tail with each live column, and with itself.
        T products[WIDTH];
        UNROLLED for (int j = 0; j < WIDTH; j++) products[j] = (T)(0);
        for (int row = first_own_row(step + 1); row < rows; row += GROUP) {
            T tail = x[row] * scale;
            UNROLLED for (int j = 0; j < WIDTH; j++) {
                T value = j < columns ? (j < step ? z : panel)[j * stride + row] : (T)(0);
                products[j] += times(conjugate(tail), j == step ? tail : value);
            }
        }
        UNROLLED for (int j = 0; j < WIDTH; j++) terms[j][item] = products[j];
        SYNC_ALL;
        T sum = (T)(0);
        UNROLLED for (int k = 0; k < WIDTH; k++) sum += terms[item % WIDTH][item / WIDTH * WIDTH + k];
        sums[item] = sum;
        SYNC;

        // A work item for each live column finds how much of v it loses, and sets its top element.
        if (item < columns) {
            T product = (T)(0), squares = (T)(0);
            UNROLLED for (int k = 0; k < GROUP; k += WIDTH)
                product += sums[k + item], squares += sums[k + step];
            Reflector reflector = reflector_for(head * scale, real_of(squares), largest != 0);
            global T *top = (item < step ? z : panel) + item * stride + step;
            T weight = times(conjugate(reflector.tau), *top + times(conjugate(reflector.ratio), product));
            shared_weights[item] = weight;
            *top = item == step ? from_real(CLWRAP_DIVIDE(reflector.beta, scale)) : *top - weight;
            if (item == step) {
                v[step * stride + step] = from_real(1);
                z[step * stride + step] = shared_tau = conjugate(reflector.tau);
                shared_ratio = reflector.ratio;
            }
        }
        SYNC_ALL;

        T weights[WIDTH], tau = shared_tau, ratio = shared_ratio;
        UNROLLED for (int j = 0; j < WIDTH; j++) weights[j] = j < columns ? shared_weights[j] : (T)(0);
        largest = 0;
        for (int row = first_own_row(step + 1); row < rows; row += GROUP) {
            T values[WIDTH], element = times(x[row] * scale, ratio), next = (T)(0);
            UNROLLED for (int j = 0; j < WIDTH; j++)
                values[j] = j < columns ? (j < step ? z : panel)[j * stride + row] : (T)(0);
            v[step * stride + row] = element;
            UNROLLED for (int j = 0; j < WIDTH; j++) {
                T value = j == step ? times(element, tau) : values[j] - times(element, weights[j]);
                if (j < columns) (j <= step ? z : panel)[j * stride + row] = value;
                if (j == step + 1) next = value;
            }
            if (row > step + 1) largest = fmax(largest, size_of(next));
        }
    }
}
