"""From range and bearing to latitude and longitude."""

from math import atan2, cos, degrees, hypot, radians, sin, sqrt

EQUATORIAL_RADIUS_M = 6_378_137.0  # WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3


def destination(
    latitude_deg: float, longitude_deg: float, bearing_deg: float, distance_m: float
) -> tuple[float, float]:
    """The point under a step along the site's horizontal plane; within 2 m of the geodesic at 50 km."""
    latitude, bearing = radians(latitude_deg), radians(bearing_deg)
    north_m, east_m = distance_m * cos(bearing), distance_m * sin(bearing)
    normal_m = EQUATORIAL_RADIUS_M / sqrt(1 - ECCENTRICITY_SQUARED * sin(latitude) ** 2)
    outward_m = normal_m * cos(latitude) - north_m * sin(latitude)
    polar_m = normal_m * (1 - ECCENTRICITY_SQUARED) * sin(latitude) + north_m * cos(latitude)
    return (
        degrees(atan2(polar_m, (1 - ECCENTRICITY_SQUARED) * hypot(outward_m, east_m))),
        (longitude_deg + degrees(atan2(east_m, outward_m)) + 180) % 360 - 180,
    )
