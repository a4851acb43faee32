"""COCO JSON."""

import json
from pathlib import Path

from ballhawk.labels.labelset import Box, LabelledFrame, LabelSet


def read_labels(path: Path, *, class_name: str | None = None) -> LabelSet:
    """Read a COCO file, or a folder that holds `annotations.json`."""
    file = path / "annotations.json" if path.is_dir() else path
    coco = json.loads(file.read_bytes())
    boxes: dict[int, list[Box]] = {image["id"]: [] for image in coco["images"]}
    for ball in coco["annotations"]:
        boxes[ball["image_id"]].append(Box(*ball["bbox"]))
    frames = [
        LabelledFrame(file.parent, image["file_name"], (image["width"], image["height"]), tuple(boxes[image["id"]]))
        for image in coco["images"]
    ]
    return LabelSet(path, frames, coco.get("info", {}).get("description", ""))
