"""Tracking beside plain detection, on a labelled sequence of consecutive frames.

python benchmarks/tracking.py ../shared/data/eval/sequence
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

import ballhawk
from ballhawk.evaluation import match
from ballhawk.labels import read_labels
from ballhawk.sources import read_image
from ballhawk.tracking import Pipeline, Tracker

ROUNDS = 7


def run(step, images):
    """Return each frame's result and processor seconds. A frame is copied first, as a camera would leave it."""
    results, seconds, buffer = [], [], np.empty_like(images[0])
    for image in images:
        buffer[:] = image
        start = time.process_time()
        results.append(step(buffer))
        seconds.append(time.process_time() - start)
    return results, seconds


def main(labels):
    cv2.setNumThreads(1)
    frames = sorted(read_labels(Path(labels)).frames, key=lambda frame: frame.name)
    images, detector = [read_image(frame.path) for frame in frames], ballhawk.load()
    modes = {
        "`detect`": lambda: detector.detect,
        "Tracking, whole frames": lambda: Pipeline(detector, Tracker(), fast=False).process,
        "Tracking, fast": lambda: Pipeline(detector, Tracker()).process,
    }
    rounds = [{name: run(start(), images) for name, start in modes.items()} for _ in range(ROUNDS)]
    means = {name: np.median([each[name][1] for each in rounds], axis=0).mean() for name in modes}
    print("| Mode | Mean ms | Share of `detect` | Recall | False alarms |\n|---|---|---|---|---|")
    for name, mean in means.items():
        found = [[getattr(item, "ball", item) for item in result] for result in rounds[0][name][0]]
        matches = match([frame.boxes for frame in frames], found)
        accuracy = f"{matches.rates(0)[0]:.3f} | {np.count_nonzero(~matches.hit)}"
        print(f"| {name} | {1000 * mean:.3f} | {mean / means['`detect`']:.2f} | {accuracy} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
