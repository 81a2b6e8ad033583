// float16 is computed as float. These round a value to what a half can hold, which any device can do
// by way of memory.
static ushort clwrap_half_bits(float x) {
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return bits;
}

static float clwrap_half_of_bits(ushort bits) { return vload_half(0, (half *)&bits); }

static float clwrap_half_of_float(float x) { return clwrap_half_of_bits(clwrap_half_bits(x)); }

#ifdef cl_khr_fp64
// Going through a float would round twice.
static float clwrap_half_of_double(double x) {
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return clwrap_half_of_bits(bits);
}
#endif

static float clwrap_half_after(float from, float to) {
    if (isunordered(from, to)) return NAN;
    if (from == to) return to;
    if (from == 0) return copysign(0x1p-24f, to);
    return clwrap_half_of_bits(clwrap_half_bits(from) + ((from < to) == (from > 0) ? 1 : -1));
}
