"""The MATLAB files of AFRL's SAMPLE data set."""

from pathlib import Path

from edgerad import Chip, Reader, ReadOptions, holding, number_in, read_variables


def read_sample(path: Path, options: ReadOptions) -> Chip:
    variables = read_variables(path)
    image = variables["complex_img"]
    Chip.check_size(*image.shape)
    spacing_m, depression_deg = (number_in(variables, key) for key in ("range_pixel_spacing", "elevation"))
    return Chip.from_values(image.load().T, spacing_m, depression_deg)  # its range runs along the rows


SAMPLE = Reader(
    "sample",
    "sar",
    "SAMPLE's complex_img",
    holding("complex_img"),
    read_sample,
    exclusive=True,
    single=True,
    folder_levels="real|synth|mat_files|png_images|qpm|decibel",
)
