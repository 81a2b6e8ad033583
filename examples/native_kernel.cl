// Sample i of a sum of two sine waves, which have `slow` and `fast` periods in the signal.
kernel void synthesize(global float *signal, float slow, float fast) {
    float phase = 2.0f * get_global_id(0) / get_global_size(0);
    signal[get_global_id(0)] = sinpi(slow * phase) + sinpi(fast * phase);
}

kernel void amplify(global float *signal, float gain) {
    signal[get_global_id(0)] *= gain;
}
