"""COCO JSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ballhawk.core import InputError
from ballhawk.labels.formats.sheet import NO_EXTENT, Entry, Sheet, outline, short, stated_size
from ballhawk.labels.labelset import Box, LabelledFrame


def read(file: Path, data: bytes) -> Sheet:
    """Every listed image is labelled."""
    coco = json.loads(data)
    categories = coco.get("categories") or []
    names = {str(category["id"]): str(category["name"]) for category in categories}
    entries = {
        str(image["id"]): Entry(image["file_name"], stated_size(image.get("width"), image.get("height")), [])
        for image in coco["images"]
    }
    if len(entries) < len(coco["images"]):
        raise InputError(file, "gives two images the same id")
    for annotation in coco["annotations"]:
        image, category = str(annotation["image_id"]), str(annotation.get("category_id"))
        if image not in entries:
            raise InputError(file, f"has a box on image id {image}, which is not among its images")
        if names and category not in names:
            raise InputError(file, f"has a box of category id {category}, which is not among its categories")
        entries[image].shapes.append((names.get(category, category), _box(annotation)))
    # Roboflow lists the project itself as a category, above the real ones.
    parents = {each.get("supercategory") for each in categories if each.get("supercategory") != each["name"]}
    info = coco.get("info")
    description = str(info.get("description") or "") if isinstance(info, dict) else ""
    return Sheet(file, list(entries.values()), [name for name in names.values() if name not in parents], description)


def _box(annotation: dict[str, Any]) -> Box:
    flags = annotation.get("attributes") or {}
    blurred, concealed = flags.get("blurred") is True, True in (flags.get("concealed"), flags.get("occluded"))
    if annotation.get("bbox"):
        left, top, width, height = annotation["bbox"]
        return Box(float(left), float(top), float(width), float(height), blurred, concealed)
    if isinstance(polygons := annotation.get("segmentation"), list):
        points = [point for polygon in polygons for point in zip(polygon[::2], polygon[1::2], strict=True)]
        return outline(points, blurred, concealed)
    return NO_EXTENT


def text(frames: Sequence[LabelledFrame], description: str = "") -> str:
    """Return a COCO file with the one category `ball`."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, frame in enumerate(frames, 1):
        size = {"width": frame.size[0], "height": frame.size[1]} if frame.size else {}
        images.append({"id": number, "file_name": frame.name, **size})
        for box in frame.boxes:
            annotation = {"id": len(annotations) + 1, "image_id": number, "category_id": 1, "iscrowd": 0}
            flags = {"attributes": {"blurred": box.blurred, "concealed": box.concealed}} if any(box[4:6]) else {}
            shape = {"bbox": [short(value) for value in box[:4]], "area": short(box.width * box.height)}
            annotations.append({**annotation, **shape, **flags})
    head = {"info": {"description": description}, "licenses": [], "categories": [{"id": 1, "name": "ball"}]}
    return json.dumps({**head, "images": images, "annotations": annotations}) + "\n"
