// Interfering waves, painted into an RGBA image. gl_interop.py has the same formula in NumPy.
kernel void paint(write_only image2d_t image, float time) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = convert_float2(pixel) / get_image_height(image);
    float wave = sin(9.0f * p.x + time) + sin(7.0f * p.y - time)
               + sin(24.0f * distance(p, (float2)(0.8f, 0.5f)) - 2.0f * time);
    float3 color = 0.5f + 0.5f * cos(wave + (float3)(0.0f, 1.0f, 2.0f));
    write_imagef(image, pixel, (float4)(color, 1.0f));
}
