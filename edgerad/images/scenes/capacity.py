"""How fast this machine gets through scenes."""

import time

import numpy as np

from edgerad.core import Model, Pipeline, Table
from edgerad.images.data.scenes import TILE_SIDE, Scene

PRODUCT_SHAPE = (16_700, 25_800)  # a Sentinel-1 wide-swath product
SHIP_EVERY = 384  # pixels between the made-up ships, each way


def scene_capacity(model: Model, seconds: float, side: int = TILE_SIDE) -> list[Table]:
    """The time for a tile of `side` pixels with its margins, and so for a whole product."""
    pipeline = Pipeline(model)
    margin, alignment = pipeline.framer.margin, pipeline.framer.alignment
    whole = side + 2 * margin
    pixels = (np.random.default_rng(0).rayleigh(100, (whole, whole)) + 1).astype(np.uint16)
    rows, columns = np.ogrid[:whole, :whole]
    pixels[(rows % SHIP_EVERY < 12) & (columns % SHIP_EVERY < 44)] *= 10
    scene = Scene.from_pixels(pixels, tile_side=whole)
    list(pipeline.run(scene))  # the first run of a size allocates
    count, start_s = 0, time.process_time()
    while (spent_s := time.process_time() - start_s) < seconds or not count:
        count += len(list(pipeline.run(scene)))
    product = Scene("product", PRODUCT_SHAPE, scene.read, tile_side=side)
    windows = (product.around(core, margin) for core in product.cores(margin, alignment))
    read = sum((rows.stop - rows.start) * (columns.stop - columns.start) for rows, columns in windows)
    product_s, size = spent_s / count * read / whole**2, PRODUCT_SHAPE[0] * PRODUCT_SHAPE[1]
    row = {
        "ms_a_tile": round(1000 * spent_s / count, 1),
        "megapixels_a_second": round(size / product_s / 1e6, 1),
        "seconds_a_product": round(product_s, 1),
    }
    note = f"A product is Sentinel-1's {size / 1e6:.0f} million pixels. Reading its file is not counted."
    return [Table(f"One core for {model.id} on tiles of {side} x {side}", [row], note)]
