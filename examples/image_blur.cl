// One pass of a separable blur, along `direction`. The sampler decides what lies past the edges.
kernel void blur(read_only image2d_t source, write_only image2d_t target, sampler_t sampler,
                 constant float *weights, int radius, int2 direction) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int i = -radius; i <= radius; i++)
        sum += weights[i + radius] * read_imagef(source, sampler, pixel + i * direction);
    write_imagef(target, pixel, sum);
}
