// Defines: SCALAR and VECTOR, the types; CHAINS; STEPS_PER_ROUND.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

// Each work-item advances CHAINS independent values, so that the units never wait for a result.
kernel void multiply_add(global const VECTOR *first, global VECTOR *last,
                         SCALAR factor, SCALAR addend, uint rounds) {
    size_t item = get_global_id(0), items = get_global_size(0);
    VECTOR x[CHAINS];

#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        x[chain] = first[chain * items + item];

    for (uint done = 0; done < rounds; done++) {
#pragma unroll
        for (int step = 0; step < STEPS_PER_ROUND; step++) {
#pragma unroll
            for (int chain = 0; chain < CHAINS; chain++)
                x[chain] = x[chain] * factor + addend;
        }
    }

#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        last[chain * items + item] = x[chain];
}
