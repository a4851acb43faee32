"""The timings of patch.py: the patch paper's figures 7 to 10. Each function prints a table and returns a plot."""

from collections import defaultdict
from functools import partial
from time import process_time

import numpy as np
from matplotlib.figure import Figure
from processes import print_table

from ballhawk.detectors.patch.regions import find_regions
from ballhawk.evaluation.timing import timed

EVERY = {"AlexNet": 12, "Inception v3": 47, "SPQR's LBP cascade": 3}
"""The slow ones see only every nth frame."""
COUNTS = (1, 4, 16, 64)


def pipelines(detectors, images):
    """From a decoded frame to balls. The detectors take turns on each frame."""
    default = next(iter(detectors.values()))
    regions = partial(find_regions, colors=default.colors, grid=default.grid, min_white=default.min_white)
    calls = {"Masks, outline and patch choice": regions} | {name: each.detect for name, each in detectors.items()}
    times = defaultdict(list)
    for index, image in enumerate(images):
        for name, call in calls.items():
            if index % EVERY.get(name, 1) == 0:
                times[name].append(1e3 * timed(call, [image], process_time)[1][0])
    rows = [[name, str(len(ms)), *(f"{t:.1f}" for t in np.percentile(ms, [50, 90]))] for name, ms in times.items()]
    print_table(["640x480", "Frames", "Median ms", "90th percentile ms"], rows)
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    axes.boxplot([*times.values()], orientation="horizontal", tick_labels=[*times], showfliers=False)
    axes.set(xscale="log", xlabel="Milliseconds a frame (outliers left out)")
    axes.invert_yaxis()
    return figure


def batching(detectors):
    """The classifier alone, one patch at a time and in a batch."""
    figure, rows = Figure((7, 2.6), layout="constrained"), []
    for axes, (name, detector) in zip(figure.subplots(1, len(detectors)), detectors.items(), strict=True):
        classifier, repeats = detector.classifier, 1 if name == "Inception v3" else 3
        patches = np.random.default_rng(0).integers(256, size=(max(COUNTS), 50, 50, 3), dtype=np.uint8)
        for way, batched in ("one at a time", False), ("batched", True):
            classifier.batched = batched
            ms = [1e3 * min(timed(classifier.classify, [patches[:n]] * repeats, process_time)[1]) for n in COUNTS]
            rows.append([f"{name}, {way}", *(f"{value:.1f}" for value in ms)])
            axes.plot(COUNTS, ms, "o-", label=way)
        axes.set(title=name, xlabel="Patches")
    figure.axes[0].set(ylabel="Milliseconds")
    figure.axes[0].legend(fontsize=8, frameon=False)
    print_table(["Milliseconds, by patch count", *map(str, COUNTS)], rows)
    return figure
