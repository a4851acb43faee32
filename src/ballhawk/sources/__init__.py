"""Frames from images, videos, cameras and ROS bags, and their pixel encodings.

`ballhawk.sources.recorder.write_video` is not imported here, because PyAV is slow to import.
"""

from ballhawk.sources.encodings import check_frame, frame_size, to_bgr
from ballhawk.sources.images import read_image, write_image
from ballhawk.sources.inputs import find_sources, read_frames
from ballhawk.sources.messages import decode_message, message_time

__all__ = [
    "check_frame",
    "decode_message",
    "find_sources",
    "frame_size",
    "message_time",
    "read_frames",
    "read_image",
    "to_bgr",
    "write_image",
]
