// Follows product.cl. Each part is a Scaled, since one may be too small to show beside the other.
// Multiplying by 1 + 0i could change the sign of a zero, or make NaN of an infinity. So the product
// of nothing is marked, by a mantissa that is out of bounds.
static Product OF(no_factors)(void) { return (Product){RADIX, 0, -1, 0}; }

static Scaled OF(scaled_plus)(Scaled a, Scaled b) {
    bool a_leads = (b.mantissa == 0) | ((a.mantissa != 0) & (a.exponent > b.exponent));
    Exponent top = a_leads ? a.exponent : b.exponent;
    T sum = OF(unscaled)(a.mantissa, a.exponent - top) + OF(unscaled)(b.mantissa, b.exponent - top);
    return OF(rescaled)((Scaled){sum, top});
}

static Product OF(of_parts)(Scaled real, Scaled imag) {
    return (Product){real.mantissa, imag.mantissa, real.exponent, imag.exponent};
}

static Product OF(complex_scaled)(Complex z) {
    return OF(of_parts)(OF(scaled)(z.x), OF(scaled)(z.y));
}

static Product OF(complex_times)(Product a, Product b) {
    if (a.real == RADIX) return b;
    if (b.real == RADIX) return a;
    Scaled x = {a.real, a.real_exponent}, y = {a.imag, a.imag_exponent};
    Scaled u = {b.real, b.real_exponent}, v = {b.imag, b.imag_exponent};
    Scaled minus_y = {-y.mantissa, y.exponent};
    Scaled real = OF(scaled_plus)(OF(scaled_times)(x, u), OF(scaled_times)(minus_y, v));
    Scaled imag = OF(scaled_plus)(OF(scaled_times)(x, v), OF(scaled_times)(y, u));
    return OF(of_parts)(real, imag);
}

static Complex OF(complex_value)(Product a) {
    return (Complex)(OF(unscaled)(a.real, a.real_exponent), OF(unscaled)(a.imag, a.imag_exponent));
}
