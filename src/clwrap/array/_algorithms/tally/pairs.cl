// Without doubles, a total is a pair of floats: a rounded sum, and what the rounding has lost.

static float clwrap_error_of_sum(float a, float b) {
    float sum = a + b, error = fabs(a) < fabs(b) ? a - (sum - b) : b - (sum - a);
    return isfinite(sum) ? error : 0;
}

static float2 clwrap_add_pairs(float2 a, float2 b) {
    float sum = a.x + b.x, error = clwrap_error_of_sum(a.x, b.x) + (a.y + b.y);
    if (error == 0) return (float2)(sum, 0);  // which keeps the sign of a zero
    return (float2)(sum + error, clwrap_error_of_sum(sum, error));
}
