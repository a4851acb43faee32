"""Frames from images, videos, cameras and ROS bags, and their pixel encodings."""

from ballhawk.sources.encodings import check_frame, frame_size, to_bgr
from ballhawk.sources.images import read_image, write_image

__all__ = ["check_frame", "frame_size", "read_image", "to_bgr", "write_image"]
