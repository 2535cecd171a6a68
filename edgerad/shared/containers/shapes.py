"""Which shapes of array could be a stack of chips, and so are hardly pulses."""

import math

from edgerad.shared.containers.variables import MIN_SIDE

MAX_CHIP_SIDE = 4_096
LEAST_FLAT_SIDE = 32  # of a chip that was flattened to one row


def may_be_stack(shape: tuple[int, ...]) -> bool:
    """Whether an array of this shape could hold chips along its first or its last axis."""
    sides = [side for side in shape if side != 1]
    return len(sides) > 1 and any(chip_shape(0, rest, True, False) for rest in (sides[1:], sides[:-1]))


def chip_shape(count: int, sides: list[int], has_labels: bool, is_complex: bool) -> tuple[int, ...] | None:
    """(rows, columns), or (rows, columns, 3) for grey saved as colour, if such an item is a chip."""
    if len(sides) == 1:  # only a square can be unfolded, and only where it could not be one image or pulses
        side = math.isqrt(sides[0])
        is_plain = not is_complex and count > 2 and (sides[0] > MAX_CHIP_SIDE or sides[0] >= 8 * count)
        is_square = side**2 == sides[0] and side >= LEAST_FLAT_SIDE
        return (side, side) if is_square and (has_labels or is_plain) else None
    colours = (3,) if len(sides) == 3 and 3 in (sides[0], sides[-1]) else ()
    plane = [side for side in sides if side != 3] if colours else sides
    is_chip = len(plane) == 2 and min(plane) >= MIN_SIDE and max(plane) <= 4 * min(plane)
    return (*plane, *colours) if is_chip and (has_labels or count > 4 or is_complex) else None
