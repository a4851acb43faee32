"""The topics that are pictures: the two masks and the debug image."""

from functools import partial

import cv2
import numpy as np
from sensor_msgs.msg import Image

from ballhawk.core import Array
from ballhawk.pictures import drawing
from ballhawk.ros.bus import Bus, Message
from ballhawk.ros.topics import Result, Topic
from ballhawk.sources import to_bgr


def image_message(bus: Bus, header: Message, pixels: Array, encoding: str) -> Message:
    """Return a (height, width) or (height, width, channels) array as an Image."""
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.nbytes // height)
    bus.fill(message, np.ascontiguousarray(pixels).reshape(-1).view(np.uint8).data)
    return message


def _mask(bus: Bus, name: str, result: Result) -> Message:
    """soccer_ipm takes every pixel that is not 0, at its place in the frame. So a mask is sharp, and of that size."""
    mask = cv2.resize(getattr(result.percepts, name), result.percepts.size)
    cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY, mask)
    return image_message(bus, result.header, mask, "8UC1")


def _debug_image(bus: Bus, result: Result) -> Message:
    canvas = to_bgr(result.pixels, result.encoding).copy()
    drawing.draw_percepts(canvas, result.percepts, result.sightings)
    return image_message(bus, result.header, canvas, "bgr8")


def image_topics(bus: Bus) -> list[Topic]:
    masks = {"line_mask_in_image": "lines", "field_mask_in_image": "field"}
    return [
        *(
            Topic(topic, Image, partial(_mask, bus, name), perceives=True, shows=(name,), depth=1)
            for topic, name in masks.items()
        ),
        Topic("~/debug_image", Image, partial(_debug_image, bus), perceives=True, depth=1),
    ]
