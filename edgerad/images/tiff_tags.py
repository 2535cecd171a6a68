"""What the values of TIFF's tags mean, for chips and scenes alike."""

from typing import Any

PLAIN, LZW, DEFLATE, OLD_DEFLATE, PACKBITS, LZMA = 1, 5, 8, 32946, 32773, 34925
KNOWN_COMPRESSIONS = (PLAIN, LZW, DEFLATE, OLD_DEFLATE, PACKBITS, LZMA)  # these need no extra package
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE = range(4)
_ALPHA = (1, 2)  # among the kinds of extra sample


def alpha_count(page: Any) -> int:
    """How many of a page's bands are transparency."""
    return sum(kind in _ALPHA for kind in page.extrasamples)
