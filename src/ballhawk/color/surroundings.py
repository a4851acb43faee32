"""What lies around a would-be ball. A ball stands on the field, and apart from other things of its colour."""

import numpy as np

from ballhawk.color.compiled import inline
from ballhawk.color.pixels import Pixels, look_up

IS_BALL, IS_FIELD = 1, 2
"""The bits of a lookup of (ball, field)."""

_SPOKES = 12
_ANGLES = (np.arange(_SPOKES) + 0.5) * 2 * np.pi / _SPOKES
_ACROSS, _DOWN = np.cos(_ANGLES), np.sin(_ANGLES)


@inline
def ramp(value: float, low: float, high: float) -> float:
    """0 at `low`, rising to 1 at `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@inline
def setting(pixels: Pixels, x: float, y: float, half_width: float, half_height: float, on_field: bool) -> float:
    """Score, from 0 to 1, two rings of pixels around an ellipse. Without `on_field`, any floor will do."""
    margin = max(pixels.width, pixels.height) / 160
    seen = ball = field = 0
    for ring in (1.3, 2.0):
        across, down = (half_width + margin) * ring, (half_height + margin) * ring
        for spoke in range(_SPOKES):
            column, row = x + across * _ACROSS[spoke], y + down * _DOWN[spoke]
            if 0 <= column < pixels.width and 0 <= row < pixels.height:
                flags = look_up(pixels, int(column), int(row))
                seen += 1
                ball += flags & IS_BALL
                field += flags == IS_FIELD
    if seen < 2:
        return 0.0
    apart = ramp(ball / seen, 0.4, 0.05)
    return apart * ramp(field / seen, 0.15, 0.75) if on_field else apart
