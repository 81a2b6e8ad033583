// The mean of integers where there are no doubles. A Sum is exact: 128 bits, in two's complement.
// No function here assigns to a struct parameter, since rusticl 22.3 changes the caller's too.
static Sum OF(wide_term)(T x) { return (Sum){x, x < 0 ? ULONG_MAX : 0}; }

static Sum OF(wide_plus)(Sum a, Sum b) {
    ulong low = a.low + b.low;
    return (Sum){low, a.high + b.high + (low < a.low)};
}

static Sum OF(wide_negative)(Sum a) { return (Sum){0 - a.low, ~a.high + (a.low == 0)}; }

static float OF(wide_to_float)(Sum a) {
    bool is_negative = a.high >> 63;
    Sum size = is_negative ? OF(wide_negative)(a) : a;
    float magnitude = (float)size.high * 0x1p64f + (float)size.low;
    return is_negative ? -magnitude : magnitude;
}

// The first quotient has been rounded three times. What it leaves over, exactly, corrects it.
static float OF(wide_mean)(Sum sum, ulong count) {
    float estimate = trunc(OF(wide_to_float)(sum) / (float)count);
    ulong whole = convert_ulong_sat(fabs(estimate));
    Sum taken = {whole * count, mul_hi(whole, count)};
    Sum rest = OF(wide_plus)(sum, estimate < 0 ? taken : OF(wide_negative)(taken));
    return estimate + CLWRAP_DIVIDE(OF(wide_to_float)(rest), (float)count);
}
