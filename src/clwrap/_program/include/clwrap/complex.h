// Complex numbers for OpenCL C. A complex64 is a float2 and a complex128 is a double2, with the real
// part in .x. Add and subtract them, and scale them by a real number, with the usual operators.
//
// The functions have C99's names: cexp for a double2, and cexpf for a float2.
//
//     cmul cdiv cpow                                  of two complex numbers
//     creal cimag cabs carg                           give a real number
//     conj csqrt cexp cexpm1 clog clog1p
//     csin ccos ctan csinh ccosh ctanh
//     casin cacos catan casinh cacosh catanh
//
// Branch cuts, infinities and NaNs follow the Python array API standard.
#ifndef CLWRAP_COMPLEX_H
#define CLWRAP_COMPLEX_H

// The arrays' kernels bring their own, which correct what some drivers get wrong.
#ifndef CLWRAP_DIVIDE
#define CLWRAP_DIVIDE(a, b) ((a) / (b))
#define CLWRAP_TANH(x) tanh(x)
#endif

#define CLWRAP_SINGLE 1
#include "complex_functions.h"
#undef CLWRAP_SINGLE

#if defined(cl_khr_fp64) || defined(__opencl_c_fp64)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#include "complex_functions.h"
#endif

#endif
