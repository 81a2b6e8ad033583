"""Puts a scene on a device, and renders it."""

from pathlib import Path

import numpy as np
from bvh import Node, build_bvh
from grid import Lattice, build_grid
from scene import Camera, Light, Material, Scene, Triangle

import clwrap as cl

# A launch adds one sample to a band of this many pixels, which keeps it far below a display's
# watchdog however large the picture is.
PIXELS_PER_LAUNCH = 2**19


class Renderer:
    """A scene with both its BVH and its voxel grid."""

    def __init__(self, context: cl.Context, scene: Scene) -> None:
        self._queue = cl.CommandQueue(context)
        self._kernels = cl.Program.from_file(
            context,
            Path(__file__).with_name("render.cl"),
            types=[Triangle, Material, Light, Camera, Node, Lattice],
        ).kernels

        boxes = scene.boxes()
        bvh, grid = build_bvh(*boxes), build_grid(*boxes)
        # A wrapped array is the buffer's memory: a CPU device reads it in place.
        self._scene_arguments = {
            "camera": scene.camera,
            "triangles": cl.Buffer.wrap(context, scene.triangles),
            "materials": cl.Buffer.wrap(context, scene.materials),
            "lights": cl.Buffer.wrap(context, scene.lights),
            "light_count": len(scene.lights),
            "nodes": cl.Buffer.from_array(context, bvh.nodes),
            "node_members": cl.Buffer.from_array(context, bvh.members),
            "lattice": grid.lattice,
            "voxels": cl.Image.from_array(context, grid.voxels, kind="3d"),
            "voxel_members": cl.Buffer.from_array(context, grid.members),
        }

    def render(self, width: int, height: int, samples: int, *, use_grid: bool) -> np.ndarray:
        """The picture, as (height, width, 3) bytes."""
        queue = self._queue
        film = cl.Buffer(queue.context, (height, width), cl.types.float4)
        film.fill(queue, 0)

        band = max(PIXELS_PER_LAUNCH // width, 1)
        for sample in range(samples):
            expose = self._kernels["expose"].bind(
                film, (width, height), sample, **self._scene_arguments, use_grid=use_grid
            )
            for top in range(0, height, band):
                expose(queue, (width, min(band, height - top)), offset=(0, top)).wait()

        picture = cl.Image(queue.context, (height, width), ("rgba", "unorm_int8"))
        self._kernels["develop"](queue, picture.extent, film, picture)
        return picture.read(queue)[..., :3]
