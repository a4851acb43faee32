"""Colour tables, masks, regions and the field outline. Importing this package imports numba."""

from ballhawk.color.cmvision import Color, read_colors, threshold_table, write_colors
from ballhawk.color.field import field_outline, outline_top
from ballhawk.color.learning import Samples, learn_table, sample_frames
from ballhawk.color.regions import Region, RegionFinder, find_regions
from ballhawk.color.table import BALL, CORE, FIELD, ColorTable

__all__ = [
    "BALL",
    "CORE",
    "FIELD",
    "Color",
    "ColorTable",
    "Region",
    "RegionFinder",
    "Samples",
    "field_outline",
    "find_regions",
    "learn_table",
    "outline_top",
    "read_colors",
    "sample_frames",
    "threshold_table",
    "write_colors",
]
