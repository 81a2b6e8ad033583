// Shading: soft shadows, light from the sky, mirrors and glass. The host declares the structs.
#include "bvh.cl"
#include "grid.cl"

#define MAX_BOUNCES 8
#define LIFT 1e-3f  // a new ray starts this far off its surface, so as not to hit it again
#define TILE_SIZE 1.3f
#define HAZE_DISTANCE 32.0f

// OpenCL C allows no image in a struct, so the grid's voxels travel beside this.
typedef struct {
    global const Triangle *triangles;
    global const Material *materials;
    global const Light *lights;
    int light_count;
    global const Node *nodes;
    global const int *node_members;
    global const int *voxel_members;
    Lattice lattice;
    int use_grid;
} World;

// The nearest thing along a ray. The floor is a hit without a triangle; the sky is at FAR.
Hit trace(const World *world, read_only image3d_t voxels, Ray ray) {
    float to_floor = ray.direction.y < 0 ? min(-ray.origin.y / ray.direction.y, FAR) : FAR;
    Hit hit = {to_floor, NO_TRIANGLE, 0, 0};
    if (world->use_grid)
        walk_grid(ray, world->triangles, world->lattice, voxels, world->voxel_members, &hit);
    else
        walk_bvh(ray, world->triangles, world->nodes, world->node_members, &hit);
    return hit;
}

float3 normal_at(const World *world, Hit hit) {
    if (hit.triangle == NO_TRIANGLE)
        return (float3)(0, 1, 0);
    global const float3 *normals = world->triangles[hit.triangle].normals;
    return normalize((1 - hit.u - hit.v) * normals[0] + hit.u * normals[1] + hit.v * normals[2]);
}

Material material_at(const World *world, Hit hit, float3 point) {
    if (hit.triangle != NO_TRIANGLE)
        return world->materials[world->triangles[hit.triangle].material];
    int2 tile = convert_int2_sat_rtn((float2)(point.x + point.z, point.x - point.z) / TILE_SIZE);
    return world->materials[(tile.x ^ tile.y) & 1];
}

// Dusk: an orange horizon that fades through rose into deep blue.
float3 sky(float3 direction) {
    float height = max(direction.y, 0.0f);
    float3 glow = mix((float3)(0.7f, 0.16f, 0.2f), (float3)(1.7f, 0.6f, 0.17f), exp(-24 * height));
    return mix((float3)(0.025f, 0.045f, 0.17f), glow, exp(-13 * height));
}

// Random numbers from 0 to 1. Over a pixel's samples, each draw steps by irrational fractions from
// a start of its own, which covers the range more evenly than chance would.
typedef struct {
    uint seed;
    uint sample;
} Random;

uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x85ebca77u;
    return x ^ x >> 16;
}

float2 draw(Random *random) {
    uint first = scramble(random->seed + 1);
    random->seed = scramble(first + 1);
    uint2 steps = (uint2)(0xc13fa9a9u, 0x91e10da5u);  // 2^32 over the plastic number and its square
    uint2 fractions = (uint2)(first, random->seed) + random->sample * steps;
    return convert_float2(fractions >> 8) / (1 << 24);
}

float3 point_on_sphere(Random *random) {
    float2 r = draw(random);
    float y = 2 * r.x - 1, ring = sqrt(1 - y * y), angle = 2 * M_PI_F * r.y;
    return (float3)(ring * cos(angle), y, ring * sin(angle));
}

// How much light passes along a ray: all of it, none, or some through glass.
float3 visibility(const World *world, read_only image3d_t voxels, Ray ray) {
    Hit hit = trace(world, voxels, ray);
    if (hit.triangle == NO_TRIANGLE)
        return (float3)(hit.distance == FAR ? 1.0f : 0.0f);
    return 0.6f * world->materials[world->triangles[hit.triangle].material].transmitted;
}

// The light that falls on a matte surface, from a point on each lamp and one in the sky.
float3 illumination(const World *world, read_only image3d_t voxels, float3 point, float3 normal,
                    Random *random) {
    Ray to_sky = {point, normalize(1.001f * normal + point_on_sphere(random))};
    float3 total = sky(to_sky.direction) * visibility(world, voxels, to_sky);
    for (int i = 0; i < world->light_count; i++) {
        Light light = world->lights[i];
        float3 path = light.position + light.radius * point_on_sphere(random) - point;
        Ray to_light = {point, normalize(path)};
        float share = dot(normal, to_light.direction) / dot(path, path);
        if (share > 0)
            total += share * light.power * visibility(world, voxels, to_light);
    }
    return total;
}

// What a ray sees when it hits nothing: the sky, and the lamps that make the highlights.
float3 background(const World *world, Ray ray) {
    float3 color = sky(ray.direction);
    for (int i = 0; i < world->light_count; i++) {
        Light light = world->lights[i];
        float3 path = light.position - ray.origin;
        float off_centre = length(cross(path, ray.direction)) / light.radius;
        if (dot(path, ray.direction) > 0)
            color += 0.2f * light.power * (1 - smoothstep(0.5f, 1.0f, off_centre));
    }
    return color;
}

float3 radiance(const World *world, read_only image3d_t voxels, Ray ray, Random *random) {
    float3 color = 0, weight = 1;
    for (int bounce = 0; bounce < MAX_BOUNCES && length(weight) > 0.02f; bounce++) {
        Hit hit = trace(world, voxels, ray);
        if (hit.distance == FAR)
            return color + weight * background(world, ray);

        float3 point = ray.origin + hit.distance * ray.direction;
        Material material = material_at(world, hit, point);
        float3 normal = normal_at(world, hit);
        bool inside = dot(normal, ray.direction) > 0 && material.refraction > 0;
        normal = inside ? -normal : normal;
        float cosine = clamp(-dot(normal, ray.direction), 0.0f, 1.0f);

        float clearness = exp(-pown(length(point) / HAZE_DISTANCE, 2));
        color += weight * (1 - clearness) * sky(ray.direction);
        weight *= clearness;

        // Schlick's approximation: every surface is a mirror at a grazing angle.
        float grazing = pown(1 - cosine, 5);
        float3 mirrored = material.specular + (1 - material.specular) * grazing;
        ray.origin = point + LIFT * normal;

        if (material.refraction > 0) {
            float ratio = inside ? material.refraction : 1 / material.refraction;
            float bent_squared = 1 - ratio * ratio * (1 - cosine * cosine);
            if (draw(random).x > mirrored.x && bent_squared > 0) {
                ray.origin = point - LIFT * normal;
                ray.direction = normalize(
                    ratio * ray.direction + (ratio * cosine - sqrt(bent_squared)) * normal);
                weight *= material.transmitted;
                continue;
            }
        } else {
            float3 light = illumination(world, voxels, ray.origin, normal, random);
            color += weight * (1 - grazing) * material.diffuse * light;
            weight *= mirrored;
        }
        float3 scatter = material.roughness * point_on_sphere(random);
        ray.direction = normalize(ray.direction + 2 * cosine * normal + scatter);
    }
    return color;
}

// Adds one sample to each pixel of the film.
kernel void expose(global float4 *film, int2 size, uint sample, Camera camera,
                   global const Triangle *triangles, global const Material *materials,
                   global const Light *lights, int light_count,
                   global const Node *nodes, global const int *node_members,
                   Lattice lattice, read_only image3d_t voxels, global const int *voxel_members,
                   int use_grid) {
    World world = {
        triangles, materials, lights, light_count,
        nodes, node_members, voxel_members, lattice, use_grid,
    };
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    int index = pixel.y * size.x + pixel.x;
    Random random = {scramble(index), sample};

    float2 spot = (2 * (convert_float2(pixel) + draw(&random)) - convert_float2(size)) / size.x;
    Ray ray = {camera.eye, normalize(camera.forward + spot.x * camera.right - spot.y * camera.up)};

    // Compressing highlights before averaging keeps their edges smooth.
    float3 exposure = 1 - exp(-1.3f * radiance(&world, voxels, ray, &random));
    film[index] += (float4)(exposure, 1.0f);
}

// Averages each pixel's samples, whose count is in the fourth lane, and encodes it for display.
kernel void develop(global const float4 *film, write_only image2d_t picture) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = film[pixel.y * get_image_width(picture) + pixel.x];
    write_imagef(picture, pixel, pow(sum / sum.w, (float4)(1 / 2.2f)));
}
