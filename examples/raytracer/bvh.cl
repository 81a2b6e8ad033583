// Finds the nearest triangle in the tree that bvh.py builds. Its skip links save a stack.
#include "geometry.cl"

void walk_bvh(Ray ray, global const Triangle *triangles, global const Node *nodes,
              global const int *members, Hit *hit) {
    float3 slowness = slowness_of(ray);
    int index = 0, end = nodes[0].skip;
    while (index < end) {
        global const Node *node = nodes + index;
        if (box_entry(ray.origin, slowness, node->low, node->high) < hit->distance) {
            for (int i = 0; i < node->count; i++)
                test_triangle(ray, triangles, members[node->first + i], hit);
            index++;
        } else {
            index = node->skip;
        }
    }
}
