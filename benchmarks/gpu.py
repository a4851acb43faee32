"""The time of each call on the CPU and on a GPU, and whether they find the same. It needs onnxruntime-gpu.

python benchmarks/gpu.py DEVICE FOLDER [MODEL]
"""

import math
import sys
from pathlib import Path

import cv2
import numpy as np
from processes import print_table

import ballhawk
from ballhawk.evaluation.timing import timed
from ballhawk.sources import read_image

FRAMES, BATCH = 200, 8


def places(seen: ballhawk.Percepts) -> list[tuple[str, tuple[float, float]]]:
    return [(getattr(found, "kind", "ball"), (found.x, found.y)) for found in seen.detections]


def main(device: str, folder: str, model: str | None = None) -> None:
    cv2.setNumThreads(1)
    frames = [cv2.resize(read_image(path), (640, 480)) for path in sorted(Path(folder).rglob("*.jpg"))[:FRAMES]]
    batches = [frames[start : start + BATCH] for start in range(0, len(frames) - BATCH + 1, BATCH)]
    rows, seen = [], {}
    for name in "cpu", device:
        detector = ballhawk.load(model, device=name)
        for call, inputs in ("detect", frames), ("perceive", frames), ("detect_batch", batches):
            getattr(detector, call)(inputs[0])
            seen[name, call], seconds = timed(getattr(detector, call), inputs)
            times = 1e3 * np.percentile(seconds, [50, 99, 100]) / (BATCH if inputs is batches else 1)
            rows.append([f"`{call}` on `{name}`", *(f"{time:.2f}" for time in times)])
    print_table(["For each 640x480 frame", "Median ms", "99th percentile ms", "Worst ms"], rows)

    ours, theirs = (list(map(places, seen[name, "perceive"])) for name in ("cpu", device))
    twins = [
        any(kind == other and math.dist(place, there) < 2 for other, there in on_device)
        for on_cpu, on_device in zip(ours, theirs, strict=True)
        for kind, place in on_cpu
    ]
    print(f"{np.mean(twins):.1%} of the CPU's {len(twins)} detections have a twin within 2 px,", end=" ")
    print(f"among {sum(map(len, theirs))} on {device}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
