"""The YAML of TORSO-21 (github.com/bit-bots/TORSO_21_dataset)."""

from pathlib import Path
from typing import Any

from ballhawk.labels.formats import yamltree
from ballhawk.labels.formats.sheet import Entry, Sheet, outline, stated_size


def read(file: Path, data: bytes) -> Sheet:
    """`in_image: false` says that a class is absent. An image that does not mention the ball is unlabelled."""
    entries = []
    for name, image in yamltree.load(data)["images"].items():
        annotations = image.get("annotations") or []
        shapes = [
            (each["type"], outline(each["vector"], _flag(each, "blurred"), _flag(each, "concealed")))
            for each in annotations
            if _flag(each, "in_image") or ("in_image" not in each and "vector" in each)
        ]
        size = stated_size(image.get("width"), image.get("height"))
        entries.append(Entry(name, size, shapes, {each["type"] for each in annotations}))
    return Sheet(file, entries)


def _flag(annotation: dict[str, Any], key: str) -> bool:
    return annotation.get(key, "").lower() in ("true", "yes", "1")
