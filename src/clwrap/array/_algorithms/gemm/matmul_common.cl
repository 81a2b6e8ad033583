// What the kernels for `out = alpha * (left @ right) + beta * out` share.

// Alpha or beta. A complex one reaches a kernel as two numbers.
#if IS_COMPLEX
#define FACTOR(real, imag) Real real, Real imag
#define FACTOR_OF(real, imag) ((T)(real, imag))
#else
#define FACTOR(real, imag) Real real
#define FACTOR_OF(real, imag) (real)
#endif

static T scaled(T factor, T value) {
#if IS_COMPLEX
    // Otherwise an infinite part would make the other one NaN.
    if (factor.x == 1 && factor.y == 0) return value;
#endif
    return MULTIPLY(factor, value);
}

// Some rows of the left matrix, or some columns of the right one. Both are called lines, and a
// position along a line is a step.
typedef struct {
    global const T *first;
    index_t count, line_stride, step_stride;
} Lines;

// A group's work. Its block of the result has `left.count` rows and `right.count` columns.
typedef struct {
    Lines left, right;
    index_t depth;
    global T *out;
    index_t row_stride, column_stride;
    T alpha, beta;
} Block;

