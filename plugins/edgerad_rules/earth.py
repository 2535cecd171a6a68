"""Short distances on the WGS 84 ellipsoid. A place is (..., longitude/latitude), in degrees."""

import numpy as np

from edgerad import Array, InputError, Records, Scene


def offsets_m(places: Array, origins: Array) -> Array:
    """(..., east/north) from the origins to the places, across the 180th meridian too."""
    return ((places - origins + 180) % 360 - 180) * _degree_m((places[..., 1] + origins[..., 1]) / 2)


def distances_m(places: Array, origins: Array) -> Array:
    return np.linalg.norm(offsets_m(places, origins), axis=-1)


def moved(places: Array, by_m: Array) -> Array:
    """The places that lie (..., east/north) from these."""
    return (places + by_m / _degree_m(places[..., 1]) + 180) % 360 - 180


def places_of(records: Records, scene: Scene, rule: str) -> Array:
    """Of a scene's records."""
    if scene.locate is None:
        raise InputError(f"it does not say where it lies, so the rule {rule} cannot be used; leave that out")
    return np.array([records.columns["longitude_deg"], records.columns["latitude_deg"]], float).T


def _degree_m(latitudes_deg: Array) -> Array:
    """The length of a degree of longitude and of latitude, from the first two terms of their series."""
    angles = np.radians(latitudes_deg)
    east_m = 111_412.8 * np.cos(angles) - 93.5 * np.cos(3 * angles)
    return np.stack([east_m, 111_132.9 - 559.8 * np.cos(2 * angles)], -1)
