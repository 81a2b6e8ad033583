// Arrays as kernels' parameters. Each takes any view of an array or a buffer, and checks its indices.
//
//     ARRAY1(T, x) to ARRAY4(T, x)                    a parameter with that many axes
//     AT1(x, i) to AT4(x, i, j, k, l)                 an element, to read or to write
//     SHAPE(x, axis)                                  the length of an axis, as a long; -1 is the last
//     PASS_ARRAY(x)                                   the argument for a function's ARRAY parameter
//
// A bad index reaches none of the array's memory, and the queue's next wait raises KernelError.
// Define CLWRAP_UNCHECKED before the include to drop the checks.
#ifndef CLWRAP_ARRAY_H
#define CLWRAP_ARRAY_H

// Names here start with an underscore, to keep clear of the user's macros.
//
// clwrap knows these by name, and fills them in. Each axis has a length and a stride, in bytes.
typedef struct { long _offset, _axes[2 * 1]; } clwrap_view1;
typedef struct { long _offset, _axes[2 * 2]; } clwrap_view2;
typedef struct { long _offset, _axes[2 * 3]; } clwrap_view3;
typedef struct { long _offset, _axes[2 * 4]; } clwrap_view4;

// An array is several parameters. The view has its name, so `x[i]` does not compile.
#define ARRAY1(T, x) __global T *CLWRAP_DATA(x), clwrap_view1 x CLWRAP_REPORT_PARAMETERS(x)
#define ARRAY2(T, x) __global T *CLWRAP_DATA(x), clwrap_view2 x CLWRAP_REPORT_PARAMETERS(x)
#define ARRAY3(T, x) __global T *CLWRAP_DATA(x), clwrap_view3 x CLWRAP_REPORT_PARAMETERS(x)
#define ARRAY4(T, x) __global T *CLWRAP_DATA(x), clwrap_view4 x CLWRAP_REPORT_PARAMETERS(x)
#define PASS_ARRAY(x) CLWRAP_DATA(x), x CLWRAP_REPORT_ARGUMENTS(x)
#define CLWRAP_DATA(x) x##_clwrap_data

#define SHAPE(x, axis) (+(x)._axes[2 * (axis) + ((axis) < 0 ? (int)sizeof((x)._axes) / 8 : 0)])

// `| 0` refuses a float, as a subscript would.
#define AT1(x, i) CLWRAP_AT(clwrap_at1, x, (i) | 0, 0, 0, 0)
#define AT2(x, i, j) CLWRAP_AT(clwrap_at2, x, (i) | 0, (j) | 0, 0, 0)
#define AT3(x, i, j, k) CLWRAP_AT(clwrap_at3, x, (i) | 0, (j) | 0, (k) | 0, 0)
#define AT4(x, i, j, k, l) CLWRAP_AT(clwrap_at4, x, (i) | 0, (j) | 0, (k) | 0, (l) | 0)
#define CLWRAP_AT(locate, x, i, j, k, l)                                                           \
    (*(__typeof__(CLWRAP_DATA(x)))locate(                                                          \
        (__global char *)CLWRAP_DATA(x), x, i, j, k, l, CLWRAP_REPORT_AND_TAG(x), __LINE__,        \
        &(CLWRAP_32_SPACES __FILE__)[sizeof(__FILE__) - 1]))
#define CLWRAP_32_SPACES "                                "

#ifdef CLWRAP_UNCHECKED
#define CLWRAP_IS_CHECKED 0
#define CLWRAP_REPORT_PARAMETERS(x)
#define CLWRAP_REPORT_ARGUMENTS(x)
#define CLWRAP_REPORT_AND_TAG(x) 0, 0
#else
#define CLWRAP_IS_CHECKED 1
#define CLWRAP_REPORT_PARAMETERS(x) , __global long *x##_clwrap_report, long x##_clwrap_tag
#define CLWRAP_REPORT_ARGUMENTS(x) , CLWRAP_REPORT_AND_TAG(x)
#define CLWRAP_REPORT_AND_TAG(x) x##_clwrap_report, x##_clwrap_tag
#endif

#define CLWRAP_INLINE static inline __attribute__((always_inline))

// Notes the queue's first bad index, in the record that _kernel/faults.py reads. Returns spare
// memory after that record, to stand in for the element.
//
// Only the last 32 characters of the file's name are kept: a loop here, though it never runs,
// would slow the whole kernel on a CPU.
CLWRAP_INLINE __global char *clwrap_fault(__global long *_report, long _tag, int _line,
                                          __constant char *_file, long4 _index, long4 _shape) {
    volatile __global int *_state = (volatile __global int *)_report;
    if (atomic_cmpxchg(_state, 0, 1) == 0) {
        _report[1] = _tag;
        _report[2] = _line;
        vstore4(_index, 1, _report);
        vstore4(_shape, 2, _report);
        vstore2(as_long2(vload16(0, _file)), 6, _report);
        vstore2(as_long2(vload16(1, _file)), 7, _report);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(_state, 2);
    }
    return (__global char *)(_report + 16);
}

// An axis that the array lacks has a length of 1 and an index of 0, so the compiler drops it.
#define CLWRAP_OF_AXIS(view, rank, axis, field, otherwise)                                         \
    (axis < rank ? view._axes[2 * (axis % rank) + field] : otherwise)
#define CLWRAP_OF_AXES(view, rank, field, otherwise)                                               \
    (long4)(CLWRAP_OF_AXIS(view, rank, 0, field, otherwise),                                       \
            CLWRAP_OF_AXIS(view, rank, 1, field, otherwise),                                       \
            CLWRAP_OF_AXIS(view, rank, 2, field, otherwise),                                       \
            CLWRAP_OF_AXIS(view, rank, 3, field, otherwise))

// The address comes before the test, so that neighbouring accesses share its products.
#define CLWRAP_DEFINE_AT(rank)                                                                     \
    CLWRAP_INLINE __global char *clwrap_at##rank(                                                  \
        __global char *_data, clwrap_view##rank _view, long _i, long _j, long _k, long _l,         \
        __global long *_report, long _tag, int _line, __constant char *_file) {                    \
        long4 _shape = CLWRAP_OF_AXES(_view, rank, 0, 1);                                          \
        long4 _steps = CLWRAP_OF_AXES(_view, rank, 1, 0);                                          \
        __global char *_element = _data + _view._offset + _i * _steps.s0 + _j * _steps.s1 +        \
                                  _k * _steps.s2 + _l * _steps.s3;                                 \
        int _is_inside = ((ulong)_i < (ulong)_shape.s0) & ((ulong)_j < (ulong)_shape.s1) &         \
                         ((ulong)_k < (ulong)_shape.s2) & ((ulong)_l < (ulong)_shape.s3);          \
        if (CLWRAP_IS_CHECKED && __builtin_expect(!_is_inside, 0))                                 \
            return clwrap_fault(_report, _tag, _line, _file, (long4)(_i, _j, _k, _l), _shape);     \
        return _element;                                                                           \
    }

CLWRAP_DEFINE_AT(1)
CLWRAP_DEFINE_AT(2)
CLWRAP_DEFINE_AT(3)
CLWRAP_DEFINE_AT(4)

#endif
