// Rays against triangles and boxes.
#ifndef GEOMETRY_CL
#define GEOMETRY_CL

// A fused multiply-add in one traversal but not the other would round the same hit differently.
#pragma OPENCL FP_CONTRACT OFF

#define FAR 1e9f
#define NO_TRIANGLE (-1)

typedef struct {
    float3 origin;
    float3 direction;
} Ray;

typedef struct {
    float distance;
    int triangle;
    float u, v;  // the weights of the second and the third corner
} Hit;

// Makes a triangle the hit if it is nearer, by the Moeller-Trumbore test. A tie goes to the lower
// index, so the order of the tests does not matter.
void test_triangle(Ray ray, global const Triangle *triangles, int index, Hit *hit) {
    global const float3 *corners = triangles[index].corners;
    float3 edge1 = corners[1] - corners[0], edge2 = corners[2] - corners[0];
    float3 offset = ray.origin - corners[0];
    float3 p = cross(ray.direction, edge2), q = cross(offset, edge1);
    float scale = 1 / dot(edge1, p);
    float u = dot(offset, p) * scale, v = dot(ray.direction, q) * scale;
    float distance = dot(edge2, q) * scale;

    bool nearer = distance < hit->distance || (distance == hit->distance && index < hit->triangle);
    if (u >= 0 && v >= 0 && u + v <= 1 && distance > 0 && nearer) {
        Hit found = {distance, index, u, v};
        *hit = found;
    }
}

// 1 / direction, kept finite for a ray that is parallel to an axis.
float3 slowness_of(Ray ray) {
    return 1 / copysign(fmax(fabs(ray.direction), 1e-20f), ray.direction);
}

// How far a ray travels to enter a box, or FAR if it misses.
float box_entry(float3 origin, float3 slowness, float3 low, float3 high) {
    float3 a = (low - origin) * slowness, b = (high - origin) * slowness;
    float3 entries = min(a, b), exits = max(a, b);
    float entry = max(max(entries.x, entries.y), max(entries.z, 0.0f));
    return entry <= min(min(exits.x, exits.y), exits.z) ? entry : FAR;
}

#endif
