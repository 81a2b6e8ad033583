// Random numbers for OpenCL C: those of clwrap.array's `default_rng(seed)`, without any state.
//
//     philox_uniform_float(seed, i)     element i of its first `random(n, float32)`, from 0 up to 1
//     philox_normal_float(seed, i)      the same of `standard_normal`
//     philox_integer(seed, i, most)     the same of `integers(0, most, n, endpoint=True)`
//     philox_uniform_float4(seed, i)    elements 4i to 4i + 3, for the cost of one
//     philox_normal_float4(seed, i)
//     philox_bits(seed, i, attempt)     the uint4 that those come from, if `attempt` is 0
//
// Where the device has doubles, `double` and `double2` can stand for `float` and `float4`.
#ifndef CLWRAP_RANDOM_H
#define CLWRAP_RANDOM_H

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3".
// The counter is a block's number, and the attempt for a draw that can be rejected.
static inline uint4 philox_bits(ulong seed, ulong block, uint attempt) {
    uint4 x = (uint4)((uint)block, (uint)(block >> 32), attempt, 0);
    uint first = (uint)seed, second = (uint)(seed >> 32);
    _Pragma("unroll") for (int round = 0; round < 10; round++) {
        ulong p = 0xCD9E8D57UL * x.z, q = 0xD2511F53UL * x.x;
        x = (uint4)((uint)(p >> 32) ^ x.y ^ first, (uint)p, (uint)(q >> 32) ^ x.w ^ second, (uint)q);
        first += 0x9E3779B9u;
        second += 0xBB67AE85u;
    }
    return x;
}

static inline ulong2 clwrap_longs(uint4 bits) { return upsample(bits.odd, bits.even); }

// Without bias, by Lemire's method: few products are rejected, and most need no division to tell.
static inline ulong philox_integer(ulong seed, ulong block, ulong most) {
    for (uint attempt = 0;; attempt++) {
        ulong bits = clwrap_longs(philox_bits(seed, block, attempt)).x, count = most + 1;
        if (count == 0) return bits;
        if (bits * count >= count || bits * count >= -count % count) return mul_hi(bits, count);
    }
}

static inline float4 clwrap_uniform_floats(uint4 bits) {
    return convert_float4(bits >> 8) * 0x1p-24f;
}

static inline float4 philox_uniform_float4(ulong seed, ulong block) {
    return clwrap_uniform_floats(philox_bits(seed, block, 0));
}

// The method of Box and Muller. The radius takes all 32 bits, for tails out to 6.7.
static inline float4 philox_normal_float4(ulong seed, ulong block) {
    uint4 bits = philox_bits(seed, block, 0);
    float2 radius = sqrt(-2 * log((convert_float2(bits.even) + 0.5f) * 0x1p-32f));
    float2 angle = 2 * clwrap_uniform_floats(bits).odd;
    return (float4)(radius * cospi(angle), radius * sinpi(angle)).xzyw;
}

static inline float clwrap_lane_of_four(float4 lanes, ulong index) {
    float2 pair = index & 2 ? lanes.hi : lanes.lo;
    return index & 1 ? pair.y : pair.x;
}

static inline float philox_uniform_float(ulong seed, ulong index) {
    return clwrap_lane_of_four(philox_uniform_float4(seed, index / 4), index);
}

static inline float philox_normal_float(ulong seed, ulong index) {
    return clwrap_lane_of_four(philox_normal_float4(seed, index / 4), index);
}

#if defined(cl_khr_fp64) || defined(__opencl_c_fp64)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

static inline double2 philox_uniform_double2(ulong seed, ulong block) {
    return convert_double2(clwrap_longs(philox_bits(seed, block, 0)) >> 11) * 0x1p-53;
}

static inline double2 philox_normal_double2(ulong seed, ulong block) {
    double2 fractions = philox_uniform_double2(seed, block);
    double radius = sqrt(-2 * log(1 - fractions.x)), angle = 2 * fractions.y;
    return (double2)(radius * cospi(angle), radius * sinpi(angle));
}

static inline double philox_uniform_double(ulong seed, ulong index) {
    double2 pair = philox_uniform_double2(seed, index / 2);
    return index & 1 ? pair.y : pair.x;
}

static inline double philox_normal_double(ulong seed, ulong index) {
    double2 pair = philox_normal_double2(seed, index / 2);
    return index & 1 ? pair.y : pair.x;
}
#endif

#endif
