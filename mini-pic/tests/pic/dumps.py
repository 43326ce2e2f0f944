"""Checks of mini-pic's dumps, read as any openPMD reader would: through their SI units."""

import sys
from dataclasses import dataclass

import h5py
import numpy as np
from scipy.constants import c, epsilon_0
from scipy.spatial import KDTree


@dataclass
class Dump:
    """Fields are indexed [component, y, x]; places are in cells."""

    e: np.ndarray
    b: np.ndarray
    stagger: dict
    place: np.ndarray
    u: np.ndarray
    dt: float
    dx: float
    charge: float
    mass: float
    weight: float


def si(record, axes):
    return np.array(
        [record[a][()].astype(float) * record[a].attrs["unitSI"] for a in axes]
    )


def read(path):
    with h5py.File(path) as file:
        (step,) = file["data"].values()
        meshes, species = step["meshes"], step["particles/electrons"]
        dx = meshes["E"].attrs["gridSpacing"][0] * meshes["E"].attrs["gridUnitSI"]
        place = (
            si(species["positionOffset"], "xy") + si(species["position"], "xy")
        ) / dx
        check_patches(species)
        charge, mass, weight = (
            species[name].attrs["value"] for name in ("charge", "mass", "weighting")
        )
        return Dump(
            si(meshes["E"], "xyz"),
            si(meshes["B"], "xyz"),
            {f: [meshes[f][a].attrs["position"][::-1] for a in "xyz"] for f in "EB"},
            place,
            si(species["momentum"], "xyz") / (mass * c),
            step.attrs["dt"] * step.attrs["timeUnitSI"],
            dx,
            charge,
            mass,
            weight,
        )


def check_patches(species):
    patches = species["particlePatches"]
    owner = np.repeat(*zip(*enumerate(patches["numParticles"][()].astype(int))))
    for axis in "xy":
        inside = (
            species["positionOffset"][axis][()] - patches["offset"][axis][()][owner]
        )
        assert np.all(inside < patches["extent"][axis][()][owner])


def shape(place, cells, staggered=False):
    """Each particle's weight at every point of a periodic axis."""
    if staggered:
        return np.eye(cells)[np.floor(place + 1e-12).astype(int) % cells]
    distance = (place[:, None] - np.arange(cells) + cells / 2) % cells - cells / 2
    return np.maximum(1 - abs(distance), 0)


def gather(dump, name, field):
    ny, nx = field.shape[1:]
    x, y = dump.place
    return np.array(
        [
            np.einsum("pj,ji,pi->p", shape(y, ny, sy), plane, shape(x, nx, sx))
            for plane, (sx, sy) in zip(field, dump.stagger[name])
        ]
    )


def curl(field, dx, direction):
    def d(component, axis):
        plane = field[component]
        return direction * (np.roll(plane, -direction, axis) - plane) / dx

    return np.array([d(2, 0), -d(2, 1), d(1, 1) - d(0, 0)])


def crossing(start, end, cells):
    """The part of each particle that crosses the face after each node."""
    faces = np.arange(cells)
    before = (start[:, None] - faces + cells / 2) % cells - cells / 2
    return np.clip(before + (end - start)[:, None], 0, 1) - np.clip(before, 0, 1)


def advance(dump):
    """One step of the textbook scheme, in float64."""
    dt, dx, (ny, nx) = dump.dt, dump.dx, dump.e.shape[1:]
    half = dump.charge * dt / (2 * dump.mass)
    kick = half / c * gather(dump, "E", dump.e)
    u = dump.u + kick
    t = half * gather(dump, "B", dump.b) / np.sqrt(1 + (u * u).sum(0))
    turned = u + np.cross(u, t, axis=0)
    u = u + np.cross(turned, 2 * t / (1 + (t * t).sum(0)), axis=0) + kick
    v = c * u / np.sqrt(1 + (u * u).sum(0))

    (x0, y0), (x1, y1) = dump.place, dump.place + v[:2] * dt / dx
    sx0, sx1, sy0, sy1 = shape(x0, nx), shape(x1, nx), shape(y0, ny), shape(y1, ny)
    vz = v[2][:, None]
    flux = [
        (sy0 + sy1).T / 2 @ crossing(x0, x1, nx) * dx / dt,
        crossing(y0, y1, ny).T @ (sx0 + sx1) / 2 * dx / dt,
        (vz * sy0).T @ (sx0 / 3 + sx1 / 6) + (vz * sy1).T @ (sx0 / 6 + sx1 / 3),
    ]
    current = dump.charge * dump.weight / dx**2 * np.array(flux)

    b = dump.b - dt / 2 * curl(dump.e, dx, 1)
    e = dump.e + dt * (c * c * curl(b, dx, -1) - current / epsilon_0)
    b = b - dt / 2 * curl(e, dx, 1)
    return e, b, np.array([x1 % nx, y1 % ny]), u


def follows(before, after):
    before, after = read(before), read(after)
    e, b, place, u = advance(before)
    for ours, theirs, old in (e, after.e, before.e), (b, after.b, before.b):
        error = abs(ours - theirs).max((1, 2)) / abs(ours - old).max((1, 2))
        assert np.all(error < 1e-4), error
    distance, match = KDTree(after.u.T).query(u.T)
    assert len(set(match)) == after.u.shape[1]
    assert distance.max() < 1e-3 * np.median(abs(u - before.u)) + 1e-6, distance.max()
    assert abs(place - after.place[:, match]).max() < 1e-5


def identical(*paths):
    def state(path):
        dump = read(path)
        particles = np.vstack([dump.place, dump.u])
        return dump.e, dump.b, particles[:, np.lexsort(particles)]

    first, *others = map(state, paths)
    assert others and all(np.any(part) for part in first)
    for other in others:
        for ours, theirs in zip(first, other):
            np.testing.assert_array_equal(ours, theirs)


if __name__ == "__main__":
    {"follows": follows, "identical": identical}[sys.argv[1]](*sys.argv[2:])
