"""Places on the WGS 84 ellipsoid, as vectors in metres from the Earth's centre that turn with it (ECEF)."""

import numpy as np

from edgerad.core import Array

EQUATOR_RADIUS_M, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999e-3


def east_north_up(places: Array) -> Array:
    """(..., east/north/up, x/y/z): the unit vectors at each (..., longitude/latitude)."""
    longitude, latitude = np.moveaxis(np.radians(places), -1, 0)
    east = np.stack([-np.sin(longitude), np.cos(longitude), 0 * longitude], -1)
    up = np.stack([east[..., 1] * np.cos(latitude), -east[..., 0] * np.cos(latitude), np.sin(latitude)], -1)
    return np.stack([east, np.cross(up, east), up], -2)


def vectors_of(places: Array, heights_m: Array | float = 0.0) -> Array:
    """(..., x/y/z) of each (..., longitude/latitude), at its height above the ellipsoid."""
    up = east_north_up(places)[..., 2, :]
    radii_m = EQUATOR_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * up[..., 2:] ** 2)
    return up * (radii_m * [1, 1, 1 - ECCENTRICITY_SQUARED] + np.expand_dims(heights_m, -1))


def places_of(vectors: Array) -> Array:
    """(..., longitude/latitude) of each (..., x/y/z) on the ellipsoid. Each km above it errs by 3 m."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    latitude = np.arctan2(z, np.hypot(x, y) * (1 - ECCENTRICITY_SQUARED))
    return np.degrees(np.stack([np.arctan2(y, x), latitude], -1))


def on_ellipsoid(vectors: Array) -> Array:
    """Where the line from the Earth's centre to each (..., x/y/z) meets the ellipsoid."""
    radii = np.sqrt(vectors**2 @ [1, 1, 1 / (1 - ECCENTRICITY_SQUARED)]) / EQUATOR_RADIUS_M
    return vectors / radii[..., None]
