"""The scene, as arrays of structs. Each struct is defined here once, for NumPy and the kernel."""

from typing import NamedTuple

import numpy as np
from shapes import Mesh, crystal, sphere, torus_knot, unit

import clwrap as cl

Triangle = cl.struct("Triangle", corners="float3[3]", normals="float3[3]", material="int")
Material = cl.struct(
    "Material",
    diffuse="float3",
    specular="float3",  # the share of light that is mirrored, seen head-on
    transmitted="float3",  # the tint of glass
    refraction="float",  # the refractive index of glass; 0 if opaque
    roughness="float",
)
Light = cl.struct("Light", position="float3", power="float3", radius="float")
Camera = cl.struct("Camera", eye="float3", forward="float3", right="float3", up="float3")

Vector = tuple[float, float, float]

# Boxes grow by this much, so that rounding never lets a ray miss the box of a triangle it hits.
PADDING = 1e-3


class Scene(NamedTuple):
    """Triangles on an endless checkered floor, whose tiles have the first two materials."""

    triangles: np.ndarray
    materials: np.ndarray
    lights: np.ndarray
    camera: np.ndarray

    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high corner of each triangle's bounding box."""
        corners = self.triangles["corners"][..., :3]
        return corners.min(axis=1) - PADDING, corners.max(axis=1) + PADDING


def paint(color: Vector, gloss: float = 0.04) -> np.ndarray:
    return np.array((color, gloss, 0, 0, 0), Material)


def metal(color: Vector, roughness: float = 0) -> np.ndarray:
    """The rougher a metal, the more of its light it scatters like paint."""
    matte = min(8 * roughness, 1)
    diffuse, specular = np.outer([matte, 1 - matte], color)
    return np.array((diffuse, specular, 0, 0, roughness), Material)


def glass(tint: Vector) -> np.ndarray:
    return np.array((0, 0.04, tint, 1.5, 0), Material)


def look_at(eye: Vector, target: Vector, half_width: float) -> np.ndarray:
    forward = unit(np.subtract(target, eye))
    right = half_width * unit(np.cross(forward, (0, 1, 0)))
    return np.array((eye, forward, right, np.cross(right, forward)), Camera)


def triangles_of(mesh: Mesh, x: float, z: float, material: int) -> np.ndarray:
    """A mesh, standing on the floor at (x, z)."""
    lift = 2 * PADDING - mesh.corners[..., 1].min()
    triangles = np.zeros(len(mesh.corners), Triangle)
    triangles["corners"][..., :3] = mesh.corners + np.array([x, lift, z])
    triangles["normals"][..., :3] = mesh.normals
    triangles["material"] = material
    return triangles


def still_life(detail: int) -> Scene:
    """A golden knot among glass, chrome and marbles. `detail` is the segments round a sphere."""
    marble = sphere(0.24, max(detail // 2, 4))
    objects = [
        (torus_knot(2, 5, 1.15, 0.21, detail), 0, -0.3, metal((1, 0.52, 0.1), roughness=0.035)),
        (sphere(0.72, detail), -1.95, 1.7, glass((0.94, 0.98, 0.98))),
        (sphere(1.0, detail), 3.45, -1.3, metal((0.9, 0.92, 0.95))),
        (sphere(0.9, detail), -4.5, -2.4, paint((0.55, 0.008, 0.01))),
        (crystal(0.36, 1.45), 1.75, 1.4, glass((0.35, 0.9, 0.75))),
        (crystal(0.24, 0.85), 2.35, 1.9, glass((0.85, 0.5, 0.95))),
        (marble, -0.8, 2.6, paint((0.01, 0.1, 0.7))),
        (marble, 0.15, 1.7, paint((0.9, 0.85, 0.8))),
        (marble, 0.95, 2.55, paint((0.05, 0.45, 0.04))),
        (marble, -3.45, 0.9, paint((0.9, 0.45, 0.01))),
        (marble, 3.55, 1.0, paint((0.7, 0.01, 0.15))),
    ]
    materials = [paint((0.42, 0.42, 0.42), gloss=0.06), paint((0.008, 0.012, 0.025), gloss=0.06)]
    triangles = []
    for mesh, x, z, material in objects:
        triangles.append(triangles_of(mesh, x, z, len(materials)))
        materials.append(material)

    lights = [((-6, 8, 6), (190, 155, 115), 1.3), ((7, 6, -3), (30, 45, 75), 0.9)]
    return Scene(
        np.concatenate(triangles, dtype=Triangle),
        np.stack(materials, dtype=Material),
        np.array(lights, Light),
        look_at(eye=(0.6, 2.1, 9.5), target=(0, 1.35, 0), half_width=0.49),
    )
