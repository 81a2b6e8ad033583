"""Triangle meshes of a few shapes. The y axis points up."""

from typing import NamedTuple

import numpy as np


class Mesh(NamedTuple):
    """Both arrays have the shape (triangles, 3 corners, 3 coordinates)."""

    corners: np.ndarray
    normals: np.ndarray


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def sphere(radius: float, segments: int) -> Mesh:
    latitude = np.linspace(-np.pi / 2, np.pi / 2, segments // 2 + 1)
    normals = _revolve(np.cos(latitude), np.sin(latitude), segments)
    return _without_slivers(Mesh(_triangulate(radius * normals), _triangulate(normals)))


def crystal(radius: float, height: float) -> Mesh:
    """A six-sided, pointed column with flat faces, standing on the origin."""
    radii = radius * np.array([0, 0.7, 1, 0])
    heights = height * np.array([0, 0, 0.72, 1])
    corners = _triangulate(_revolve(radii, heights, 6))
    corners = _without_slivers(Mesh(corners, corners)).corners
    return Mesh(corners, np.repeat(unit(_area_vectors(corners))[:, None], 3, axis=1))


def torus_knot(turns: int, lobes: int, radius: float, thickness: float, segments: int) -> Mesh:
    """An upright tube, wound `turns` times round a ring and `lobes` times through it."""
    t = np.linspace(0, 2 * np.pi, 8 * segments, endpoint=False)
    reach = radius * (1 + 0.42 * np.cos(lobes * t))
    depth = radius * 0.42 * np.sin(lobes * t)
    path = np.column_stack([reach * np.sin(turns * t), reach * np.cos(turns * t), depth])

    along = np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0)
    side = unit(np.cross(along, (0, 0, 1)))
    front = unit(np.cross(side, along))
    angle = np.linspace(0, 2 * np.pi, segments // 2 + 2)[:, None, None]
    normals = np.cos(angle) * side + np.sin(angle) * front
    points = path + thickness * normals

    closed = [*range(len(t)), 0]
    return Mesh(_triangulate(points[:, closed]), _triangulate(normals[:, closed]))


def _revolve(radii: np.ndarray, heights: np.ndarray, segments: int) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, segments + 1)[:, None]
    coordinates = np.broadcast_arrays(radii * np.sin(angle), heights, radii * np.cos(angle))
    return np.stack(coordinates, axis=-1)


def _triangulate(lattice: np.ndarray) -> np.ndarray:
    """Two triangles for each cell of a (rows, columns, 3) lattice of vectors."""
    a, b, c, d = lattice[:-1, :-1], lattice[1:, :-1], lattice[1:, 1:], lattice[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def _area_vectors(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _without_slivers(mesh: Mesh) -> Mesh:
    """Drop the triangles that collapse at a pole."""
    keep = np.linalg.norm(_area_vectors(mesh.corners), axis=1) > 1e-9
    return Mesh(mesh.corners[keep], mesh.normals[keep])
