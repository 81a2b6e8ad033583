// How a pass finds its lines, and loads and stores their points. passes.py explains the terms.
//
// A Point is one complex number. A Complex has one from each of LANES lines: the real parts in
// `lo`, and the imaginary parts in `hi`. On a GPU there is one lane, so the two are the same.
#define INLINE static __attribute__((always_inline))
#define ROLLED _Pragma("nounroll")

// GATHER(f, pass, lines, j) is the Complex of each line's f(pass, line, j).
#define FOUR(f, pass, lines, j) \
    f(pass, lines, j), f(pass, lines + 1, j), f(pass, lines + 2, j), f(pass, lines + 3, j)
#if LANES == 1
#define GATHER(f, pass, lines, j) f(pass, lines, j)
#define INTERLEAVED(v) (v)
#elif LANES == 4
#define GATHER(f, pass, lines, j) ((Complex)(FOUR(f, pass, lines, j))).s02461357
#define INTERLEAVED(v) (v).s04152637
#else
#define GATHER(f, pass, lines, j) \
    ((Complex)(FOUR(f, pass, lines, j), FOUR(f, pass, lines + 4, j))).s02468ace13579bdf
#define INTERLEAVED(v) (v).s08192a3b4c5d6e7f
#endif

#define PRODUCT(a, b) (a.lo * b.lo - a.hi * b.hi, a.lo * b.hi + a.hi * b.lo)
INLINE Complex times(Complex a, Complex b) { return (Complex)PRODUCT(a, b); }
INLINE Complex turned(Complex a, Point b) { return (Complex)PRODUCT(a, b); }
INLINE Point point_times(Point a, Point b) { return (Point)PRODUCT(a, b); }
INLINE Complex times_i(Complex a) { return (Complex)(-a.hi, a.lo); }
INLINE Complex conjugate(Complex a) { return (Complex)(a.lo, -a.hi); }

// The kernel's arguments. The strides of axis k say how each field of a Line moves along it.
#define AXIS_FIELDS(k) \
    index_t length##k, source##k, target##k, source_first##k, target_first##k, frequency##k; \
    uint magic##k;
typedef struct {
    global const Source *source;
    global Target *target;
    global const Point *twiddles, *pass_roots, *real_roots, *chirp, *spectrum;
    int pass_bits, real_bits;
    index_t lines, length, chirp_length, padded_length;
    index_t source_stride, source_step, source_count;
    index_t target_stride, target_step, target_count;
    Real source_sign, real_scale, imaginary_scale;
    EACH_AXIS(AXIS_FIELDS)
} Pass;

typedef struct {
    index_t source, target;              // the offsets of the axis that it is part of
    index_t source_first, target_first;  // the positions of its first point on that axis
    index_t frequency;                   // in the shorter transforms that earlier passes made
} Line;

// The last group may have more lines than are left. It repeats the last one.
INLINE void locate(const Pass *pass, index_t number, Line *line) {
    number = min(number, pass->lines - 1);
    index_t rest = MIRRORS ? number / 2 : number, outer, i;
    line->source = line->target = line->source_first = line->target_first = line->frequency = 0;
#define MOVE_ALONG(k) \
    outer = k == AXES - 1 ? 0 : QUOTIENT(rest, pass->length##k, pass->magic##k); \
    i = k == AXES - 1 ? rest : rest - outer * pass->length##k; \
    line->source += i * pass->source##k; \
    line->target += i * pass->target##k; \
    line->source_first += i * pass->source_first##k; \
    line->target_first += i * pass->target_first##k; \
    line->frequency += i * pass->frequency##k; \
    rest = outer;
    EACH_AXIS(MOVE_ALONG)
#if MIRRORS
    // An odd line mirrors the one before. That of frequency 0 gives its own points, shifted by one.
    if (number % 2) {
        line->source_first = line->frequency ? pass->target_step - line->frequency : 0;
        line->frequency = line->target_first = pass->target_step - line->frequency;
    }
#endif
}

INLINE index_t source_position(const Pass *pass, const Line *line, int j) {
    return line->source_first + j * pass->source_step;
}

INLINE index_t target_position(const Pass *pass, const Line *line, int j) {
    return line->target_first + j * pass->target_step;
}

// From a table of `split_roots`.
INLINE Point root(global const Point *table, int bits, index_t power) {
    Point fine = table[power & ((1 << bits) - 1)], coarse = table[(1 << bits) + (power >> bits)];
    return coarse + point_times(coarse, fine);
}

// Of twice the length. One pass is short enough for a table of them all.
INLINE Point real_root(const Pass *pass, index_t power) {
    return IS_ONLY_PASS ? pass->real_roots[power] : root(pass->real_roots, pass->real_bits, power);
}

INLINE Source element(const Pass *pass, const Line *line, index_t at) {
    if (IS_PADDED && (at < 0 || at >= pass->source_count)) return (Source)(0);
    return pass->source[line->source + at * pass->source_stride];
}

// Both ends of a tangled half spectrum are real, whatever memory holds.
INLINE Point tangled_element(const Pass *pass, const Line *line, index_t at) {
    Point a = element(pass, line, at);
    return (Point)(a.x, at == 0 || at == pass->length ? 0 : a.y);
}

INLINE Point source_point(const Pass *pass, const Line *line, int j) {
    index_t at = source_position(pass, line, j);
#if FROM_COMPLEX
    return element(pass, line, at);
#elif FROM_REAL
    return (Point)(element(pass, line, at), 0);
#elif FROM_ADJACENT_PAIRS
    if (IS_PADDED && 2 * at >= pass->source_count) return (Point)(0);
    return ((global const Point *)(pass->source + line->source))[at];
#elif FROM_PAIRS
    return (Point)(element(pass, line, 2 * at), element(pass, line, 2 * at + 1));
#elif FROM_HERMITIAN
    bool is_mirrored = 2 * at > pass->length;
    index_t stored_at = is_mirrored ? pass->length - at : at;
    Point a = element(pass, line, stored_at);
    return (Point)(a.x, stored_at == 0 ? 0 : is_mirrored ? -a.y : a.y);
#elif FROM_TANGLED
    return tangled_element(pass, line, at);
#endif
}

INLINE Point mirrored_point(const Pass *pass, const Line *line, int j) {
    return tangled_element(pass, line, pass->length - source_position(pass, line, j));
}

INLINE Point real_twiddle(const Pass *pass, const Line *line, int j) {
    index_t at = source_position(pass, line, j);
    return real_root(pass, CHIRPS_SOURCE ? min(at, pass->length) : at);
}

INLINE Point pass_twiddle(const Pass *pass, const Line *line, int j) {
    if (CHIRPS_LINES && j >= pass->chirp_length) j = 0;
    return root(pass->pass_roots, pass->pass_bits, j * line->frequency);
}

// Bluestein's algorithm works either on each line, or on the whole axis.
INLINE Point source_chirp(const Pass *pass, const Line *line, int j) {
    return pass->chirp[min(CHIRPS_LINES ? j : source_position(pass, line, j), pass->chirp_length)];
}

INLINE Point target_chirp(const Pass *pass, const Line *line, int j) {
    return pass->chirp[min(CHIRPS_LINES ? j : target_position(pass, line, j), pass->chirp_length)];
}

INLINE Point chirp_spectrum(const Pass *pass, const Line *line, int j) {
    index_t at = CHIRPS_LINES ? j : source_position(pass, line, j);
    return pass->spectrum[min(at, (CHIRPS_LINES ? POINTS : pass->padded_length) - at)];
}

// Point j of the complex sequence that the source stands for.
INLINE Complex load(const Pass *pass, const Line *lines, int j) {
    Complex v = GATHER(source_point, pass, lines, j);
    v.hi *= pass->source_sign;
#if FROM_TANGLED
    Complex mirror = GATHER(mirrored_point, pass, lines, j);
    mirror.hi *= -pass->source_sign;
    v = v + mirror + times_i(times(v - mirror, GATHER(real_twiddle, pass, lines, j)));
#endif
#if CHIRPS_SOURCE
    v = times(v, GATHER(source_chirp, pass, lines, j));
#endif
    return v;
}

// From point j of Bluestein's first transform to that of the second, which is an inverse.
INLINE Complex filtered(const Pass *pass, const Line *lines, int j, Complex v) {
    return conjugate(times(v, GATHER(chirp_spectrum, pass, lines, j)));
}

INLINE void store_point(const Pass *pass, const Line *line, int j, Point value) {
    index_t at = target_position(pass, line, j);
    if (CHIRPS_LINES && j >= pass->chirp_length) return;
    if (IS_CROPPED && at >= pass->target_count) return;
    global Target *target = pass->target + line->target;
#if TO_COMPLEX
    target[at * pass->target_stride] = value;
#elif TO_REAL
    target[at * pass->target_stride] = value.x;
#elif TO_ADJACENT_PAIRS
    ((global Point *)target)[at] = value;
#elif TO_PAIRS
    target[2 * at * pass->target_stride] = value.x;
    target[(2 * at + 1) * pass->target_stride] = value.y;
#endif
}

INLINE void store(const Pass *pass, const Line *lines, int j, Complex v) {
#if CHIRPS_TARGET
    v = times(conjugate(v), GATHER(target_chirp, pass, lines, j));
#endif
    v = (Complex)(v.lo * pass->real_scale, v.hi * pass->imaginary_scale);
    union { Complex all; Point of[LANES]; } points;
    points.all = INTERLEAVED(v);
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        store_point(pass, lines + lane, j, points.of[lane]);
}

// From points k and length - k of the transform of a real sequence's pairs, to those of its own.
INLINE void untangle(const Pass *pass, index_t k, Complex *v) {
    if (MIRRORS && k == 0) v[1] = v[0];  // so that the two results are exactly real
    Complex a = v[0] * (Real)0.5f, b = conjugate(v[1]) * (Real)0.5f;  // before a sum can overflow
    Complex even = a + b, odd = times_i(turned(a - b, real_root(pass, k)));
    v[0] = even - odd;
    v[1] = conjugate(even + odd);
}
