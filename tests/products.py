"""What a Sentinel-1 GRD product holds beside its images, for a pass northwards over the open Atlantic."""

from datetime import datetime, timedelta

import numpy as np

NAME = "S1A_IW_GRDH_1SDV_20240501T060000_20240501T060025_000000_000000_0000"
START, ROW_STEP_S, SPACING_M = datetime(2024, 5, 1, 6), 0.0015, 10
ORBIT_RADIUS_M, ORBIT_RAD_S = 7.07e6, 1.06e-3
SLANT_RANGE_M = (8e5, 0.5, 5.3e-7)  # a polynomial in ground range, from its constant


def radar_at(time_s: float) -> list[list[float]]:
    """Its position and velocity, so many seconds after the first row."""
    angle, meridian = 0.45 + ORBIT_RAD_S * time_s, np.array([(0.8, -0.6, 0), (0, 0, 1)])
    turned = [[np.cos(angle), np.sin(angle)], [-ORBIT_RAD_S * np.sin(angle), ORBIT_RAD_S * np.cos(angle)]]
    return (ORBIT_RADIUS_M * (turned @ meridian)).tolist()


def stem(polarisation: str) -> str:
    return f"s1a-iw-grd-{polarisation.lower()}-20240501t060000-001"


def descriptions(shape: tuple[int, int], polarisations: list[str]) -> dict[str, str]:
    """The manifest and the annotations, by their paths in the product. Images go in measurement/STEM.tiff."""

    def time(time_s: float) -> str:
        return (START + timedelta(seconds=time_s)).isoformat()

    def state(time_s: float) -> str:
        position, velocity = (_tags(x=x, y=y, z=z) for x, y, z in radar_at(time_s))
        return _tags(orbit=_tags(time=time(time_s), position=position, velocity=velocity))

    about = _tags(
        productFirstLineUtcTime=time(0),
        azimuthTimeInterval=ROW_STEP_S,
        rangePixelSpacing=SPACING_M,
        numberOfLines=shape[0],
        numberOfSamples=shape[1],
    )
    ranges = _tags(azimuthTime=time(0), grsrCoefficients=" ".join(map(str, SLANT_RANGE_M)))
    annotation = _tags(
        generalAnnotation=_tags(orbitList="".join(map(state, range(-60, 90, 10)))),
        imageAnnotation=_tags(imageInformation=about),
        coordinateConversion=_tags(coordinateConversionList=_tags(coordinateConversion=ranges)),
    )
    images = "".join(f'<fileLocation href="./measurement/{stem(name)}.tiff"/>' for name in polarisations)
    manifest = f'<XFDU xmlns:s1="urn:s1"><s1:productType>GRD</s1:productType>{images}</XFDU>'
    return {"manifest.safe": manifest} | {
        f"annotation/{stem(name)}.xml": _tags(product=annotation) for name in polarisations
    }


def _tags(**texts: object) -> str:
    return "".join(f"<{name}>{text}</{name}>" for name, text in texts.items())
