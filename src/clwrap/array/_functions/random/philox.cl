// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3".
// The counter is a block's number, and the attempt for a draw that can be rejected.
static uint4 clwrap_philox(ulong block, uint attempt, ulong seed) {
    uint4 x = (uint4)((uint)block, (uint)(block >> 32), attempt, 0);
    uint first = seed, second = seed >> 32;
    _Pragma("unroll") for (int round = 0; round < 10; round++) {
        ulong p = 0xCD9E8D57UL * x.z, q = 0xD2511F53UL * x.x;
        x = (uint4)((uint)(p >> 32) ^ x.y ^ first, (uint)p, (uint)(q >> 32) ^ x.w ^ second, (uint)q);
        first += 0x9E3779B9u, second += 0xBB67AE85u;
    }
    return x;
}

static ulong2 clwrap_longs(uint4 bits) { return upsample(bits.odd, bits.even); }

#if IS_INTEGER

// From 0 to `most`, without bias, by Lemire's method: few products are rejected, and most need no
// division to tell.
static ulong clwrap_integer(ulong block, ulong seed, ulong most) {
    for (uint attempt = 0;; attempt++) {
        ulong bits = clwrap_longs(clwrap_philox(block, attempt, seed)).x, count = most + 1;
        if (count == 0) return bits;
        if (bits * count >= count || bits * count >= -count % count) return mul_hi(bits, count);
    }
}

#else

#if BITS == 32
static float4 clwrap_random(uint4 bits) { return convert_float4(bits >> 8) * 0x1p-24f; }
#else
static double2 clwrap_random(uint4 bits) { return convert_double2(clwrap_longs(bits) >> 11) * 0x1p-53; }
#endif

// The method of Box and Muller. A float's radius takes all 32 bits, for tails out to 6.7.
static Block clwrap_standard_normal(uint4 bits) {
    Block uniform = clwrap_random(bits), result;
#if BITS == 32
    float2 radius = sqrt(-2 * log((convert_float2(bits.even) + 0.5f) * 0x1p-32f));
#else
    double radius = sqrt(-2 * log(1 - uniform.even));
#endif
    result.even = radius * cospi(2 * uniform.odd);
    result.odd = radius * sinpi(2 * uniform.odd);
    return result;
}

#endif
