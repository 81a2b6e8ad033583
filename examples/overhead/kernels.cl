// Five arguments and next to no work, so that the time is the launch's.
kernel void tally(global float *sum, global const float *x, global const float *y, float a, int step) {
    sum[0] = a * x[0] + y[0] + step;
}

kernel void spin(global uint *state, uint rounds) {
    uint value = *state;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ (value >> 7)) * 1664525u + i;
    *state = value;
}

// Writes the last of 1024 elements.
kernel void stamp(global int *out, int step) { out[1023] = step; }
