// Atomic sums, minima and maxima of floats, for OpenCL C. Each returns the number as it was.
//
//     atomic_add_float  atomic_min_float  atomic_max_float     (volatile global float *, float)
//     atomic_add_double atomic_min_double atomic_max_double    if CLWRAP_DOUBLE_ATOMICS is defined
//
// With _local after its name, each works on local memory. A NaN wins a minimum or a maximum, and
// -0.0 is less than 0.0, so that neither depends on the order of the work items.
#ifndef CLWRAP_ATOMIC_H
#define CLWRAP_ATOMIC_H

// PoCL 3.1 loses what a function writes to local memory, unless it is inlined.
#define CLWRAP_ATOMIC __attribute__((always_inline)) static inline

#define CLWRAP_SWAP_uint atomic_cmpxchg
#define CLWRAP_SWAP_ulong atom_cmpxchg

// Defines a function that replaces a number `a` in memory with `combine(a, value)`. It compares
// bits, since a NaN equals nothing. The first swap changes none, and only reads them.
#define CLWRAP_DEFINE_ATOMIC(name, space, Type, Bits, combine)              \
    CLWRAP_ATOMIC Type name(volatile space Type *place, Type value) {       \
        volatile space Bits *bits = (volatile space Bits *)place;           \
        Bits seen = CLWRAP_SWAP_##Bits(bits, (Bits)0, (Bits)0), old;        \
        do {                                                                \
            old = seen;                                                     \
            Bits next = as_##Bits(combine(as_##Type(old), value));          \
            if (next != old) seen = CLWRAP_SWAP_##Bits(bits, old, next);    \
        } while (seen != old);                                              \
        return as_##Type(old);                                              \
    }

#define CLWRAP_SUM(a, b) (a + b)
#define CLWRAP_LEAST(a, b) (a < b || isnan(a) || (a == b && signbit(a)) ? a : b)
#define CLWRAP_GREATEST(a, b) (a > b || isnan(a) || (a == b && signbit(b)) ? a : b)

CLWRAP_DEFINE_ATOMIC(clwrap_swap_in_sum_float, __global, float, uint, CLWRAP_SUM)
CLWRAP_DEFINE_ATOMIC(atomic_min_float, __global, float, uint, CLWRAP_LEAST)
CLWRAP_DEFINE_ATOMIC(atomic_max_float, __global, float, uint, CLWRAP_GREATEST)
CLWRAP_DEFINE_ATOMIC(atomic_add_float_local, __local, float, uint, CLWRAP_SUM)
CLWRAP_DEFINE_ATOMIC(atomic_min_float_local, __local, float, uint, CLWRAP_LEAST)
CLWRAP_DEFINE_ATOMIC(atomic_max_float_local, __local, float, uint, CLWRAP_GREATEST)

// clwrap defines CLWRAP_ADDS_FLOATS_IN_PTX for the devices that take these instructions.
CLWRAP_ATOMIC float atomic_add_float(volatile __global float *place, float value) {
#ifdef CLWRAP_ADDS_FLOATS_IN_PTX
    // The instruction takes subnormal numbers for 0, which they are beside a larger value.
    if (!(fabs(value) < 0x1p-100f)) {
        float old;
        __asm__ volatile("atom.global.add.f32 %0, [%1], %2;"
                         : "=f"(old) : "l"(place), "f"(value) : "memory");
        return old;
    }
#endif
    return clwrap_swap_in_sum_float(place, value);
}

#if defined(cl_khr_fp64) && \
    (defined(cl_khr_int64_base_atomics) || defined(CLWRAP_ADDS_FLOATS_IN_PTX))
#define CLWRAP_DOUBLE_ATOMICS 1
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#ifdef CLWRAP_ADDS_FLOATS_IN_PTX
CLWRAP_ATOMIC double atomic_add_double(volatile __global double *place, double value) {
    double old;
    __asm__ volatile("atom.global.add.f64 %0, [%1], %2;"
                     : "=d"(old) : "l"(place), "d"(value) : "memory");
    return old;
}
#else
CLWRAP_DEFINE_ATOMIC(atomic_add_double, __global, double, ulong, CLWRAP_SUM)
#endif
CLWRAP_DEFINE_ATOMIC(atomic_min_double, __global, double, ulong, CLWRAP_LEAST)
CLWRAP_DEFINE_ATOMIC(atomic_max_double, __global, double, ulong, CLWRAP_GREATEST)
CLWRAP_DEFINE_ATOMIC(atomic_add_double_local, __local, double, ulong, CLWRAP_SUM)
CLWRAP_DEFINE_ATOMIC(atomic_min_double_local, __local, double, ulong, CLWRAP_LEAST)
CLWRAP_DEFINE_ATOMIC(atomic_max_double_local, __local, double, ulong, CLWRAP_GREATEST)
#endif

#endif
