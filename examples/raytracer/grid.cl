// Finds the nearest triangle in the grid that grid.py builds, stepping from voxel to voxel.
#include "geometry.cl"

constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

void walk_grid(Ray ray, global const Triangle *triangles, Lattice lattice,
               read_only image3d_t voxels, global const int *members, Hit *hit) {
    float3 slowness = slowness_of(ray);
    float travelled = box_entry(ray.origin, slowness, lattice.low, lattice.high);
    if (travelled >= hit->distance)
        return;

    int3 last = get_image_dim(voxels).xyz - 1;
    float3 entry = ray.origin + travelled * ray.direction - lattice.low;
    int3 voxel = clamp(convert_int3_sat(entry / lattice.voxel_size), (int3)0, last);
    int3 stride = convert_int3(sign(slowness));
    int3 ahead = max(stride, (int3)0);

    while (travelled < hit->distance && all(voxel >= 0 && voxel <= last)) {
        int2 range = read_imagei(voxels, EXACT, (int4)(voxel, 0)).xy;
        for (int i = range.x; i < range.y; i++)
            test_triangle(ray, triangles, members[i], hit);

        // Leave through the nearest of the three walls ahead.
        float3 walls = lattice.low + convert_float3(voxel + ahead) * lattice.voxel_size;
        float3 exits = (walls - ray.origin) * slowness;
        travelled = min(min(exits.x, exits.y), exits.z);
        if (travelled == exits.x) voxel.x += stride.x;
        else if (travelled == exits.y) voxel.y += stride.y;
        else voxel.z += stride.z;
    }
}
