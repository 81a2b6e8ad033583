// The electric potential at each probe, from point charges of equal strength.
// Positions are packed (N, 3) arrays, which vload3 reads without padding.
kernel void potential(global const float *probes, global const float *charges, uint charge_count,
                      float strength, global float *result) {
    size_t i = get_global_id(0);
    float3 probe = vload3(i, probes);
    float sum = 0;
    for (uint j = 0; j < charge_count; j++)
        sum += 1 / distance(probe, vload3(j, charges));
    result[i] = strength * sum;
}
