"""CVAT's own XML, for images and for video."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ballhawk.core import InputError
from ballhawk.labels.formats.sheet import NO_EXTENT, Entry, Sheet, corners, outline, stated_size, turned
from ballhawk.labels.labelset import Box

_MAX_FRAMES = 1_000_000


def read(file: Path, data: bytes) -> Sheet:
    """Every image of the task is labelled."""
    root = ElementTree.fromstring(data)
    entries = []
    for image in root.iterfind("image"):
        shapes = [(shape.attrib["label"], _box(shape)) for shape in image if shape.tag != "tag"]
        entries.append(Entry(image.attrib["name"], stated_size(image.get("width"), image.get("height")), shapes))
    labels = [label for label in root.iterfind("meta/*/labels/label") if label.findtext("type") != "tag"]
    return Sheet(file, entries or _video(file, root), [label.findtext("name", "") for label in labels])


def _video(file: Path, root: Element) -> list[Entry]:
    """Tracks hold a shape for each frame, interpolated ones included. CVAT saves frames as frame_000000 and so on."""
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise InputError(file, "holds the videos of several tasks; export each task by itself")
    size = stated_size(root.findtext(".//original_size/width"), root.findtext(".//original_size/height"))
    start, stop, count = (int(root.findtext(f"meta//{tag}") or 0) for tag in ("start_frame", "stop_frame", "size"))
    step = re.search(r"step=(\d+)", root.findtext("meta//frame_filter") or "")
    numbers = range(start, stop + 1 if stop else count, int(step[1]) if step else 1)
    if len(numbers) > _MAX_FRAMES:
        raise InputError(file, f"is past the limit of {_MAX_FRAMES:,} video frames")
    frames: dict[int, list[tuple[str, Box]]] = {number: [] for number in numbers}
    for track in root.iterfind("track"):
        for shape in track.iterfind("*[@frame]"):
            if shape.get("outside") != "1":
                frames.setdefault(int(shape.attrib["frame"]), []).append((track.attrib["label"], _box(shape)))
    return [Entry(f"frame_{number:06d}", size, frames[number]) for number in sorted(frames)]


def _box(shape: Element) -> Box:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    box, degrees = NO_EXTENT, float(shape.get("rotation", 0))
    if shape.tag == "box":
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        box = corners(left, top, right, bottom)
    elif shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        box = corners(x - across, y - down, x + across, y + down)
    elif shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        box = Box(left, top, width, height)
    elif "points" in shape.attrib:
        box = outline(point.split(",") for point in shape.attrib["points"].split(";"))
    if degrees:
        box = turned(box.x, box.y, box.width, box.height, degrees)
    return box._replace(concealed=shape.get("occluded") == "1")
