"""Repeat the regression paper's experiment: `python benchmarks/color.py ../shared/data/orange --plots docs/images`.

Trains on train/, measures on test/, prints the tables of docs/color.md, and draws the paper's figures 5 and 6.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from processes import print_table, run_command

import ballhawk
from ballhawk.evaluation import match
from ballhawk.labels import read_labels
from ballhawk.sources import read_image
from ballhawk.sources.encodings import from_bgr

SIZE = (640, 480)
RECIPE = "OpenCV recipe"
REPEATS = 7
PASSES = 5
DIM = 0.6


def recipe(bgr):
    """The usual way: HSV, a range, contours."""
    mask = cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), (0, 100, 100), (15, 255, 255))
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)


def train(folder, scratch):
    """Run the commands as a user would. Returns {name: (detector, seconds)}."""
    logs = sorted(path for path in folder.iterdir() if path.is_dir())
    commands = {
        "`blobs`": ["blobs", folder],
        "`pcr`": ["pcr", folder],
        "`pcr`, no labels": ["pcr", *logs],
        "`pcr --beyond-edge`": ["pcr", folder, "--beyond-edge"],
        "`pcr --published`": ["pcr", folder, "--published"],
    }
    trained = {}
    for name, arguments in commands.items():
        model = scratch / "model.ballhawk"
        seconds = run_command("train", *arguments, "-o", model).seconds
        trained[name] = ballhawk.load(model), seconds
    run_command("train", "blobs", folder, "-o", scratch / "colors.txt")
    trained["`blobs`, as a CMVision file"] = ballhawk.load(scratch / "colors.txt"), None
    return trained | {"`-m orange`": (ballhawk.load("orange"), None)}


def agreement(blobs, pcr, images):
    """For each frame where both find a ball: the distance between their centres, and whether pcr's is in the box."""
    distances, inside = [], []
    for image in images:
        for teacher, ball in zip(blobs.detect(image)[:1], pcr.detect(image)[:1], strict=False):
            blob = min(blobs.regions(image), key=lambda region: np.hypot(region.x - teacher.x, region.y - teacher.y))
            distances.append(np.hypot(ball.x - teacher.x, ball.y - teacher.y))
            inside.append(0 <= ball.x - blob.left <= blob.width and 0 <= ball.y - blob.top <= blob.height)
    return np.array(distances), np.array(inside, bool)


def clock(call, frame):
    start = time.perf_counter_ns()
    call(frame)
    return (time.perf_counter_ns() - start) / 1000


def timings(calls):
    """{protocol: {method: each frame's median microseconds}}. Methods take turns, so that they share any slow spell."""
    protocols = {
        "Repeated": lambda call, frame: np.median([clock(call, frame) for _ in range(REPEATS)]),
        "Just written": lambda call, frame: clock(call, frame.copy()),
        "From main memory": clock,
    }
    times = {}
    for title, protocol in protocols.items():
        passes = {name: [] for name in calls}
        for _ in range(1 if title == "Repeated" else PASSES):
            for name, (call, frames) in calls.items():
                passes[name].append([protocol(call, frame) for frame in frames])
        times[title] = {name: np.median(values, 0) for name, values in passes.items()}
    return times


def plot_times(times, path):
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, values in times.items():
        axes.plot(values, linewidth=1, label=name.replace("`", ""))
    axes.set(yscale="log", xlabel="Frame, at 640x480", ylabel="Time (µs)", title="Time per frame")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def plot_distances(agreements, path):
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, (name, (distances, inside)) in zip(figure.subplots(1, 2), agreements.items(), strict=True):
        labels = [f"Inside the blob's box ({inside.sum()})", f"Outside ({(~inside).sum()})"]
        axes.hist([distances[inside], distances[~inside]], 25, stacked=True, label=labels)
        axes.set(xlabel="Distance from the blob's centre (pixels)", ylabel="Frames", title=name.replace("`", ""))
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and test/")
    parser.add_argument("--plots", type=Path, help="the folder to draw the figures in")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        trained = train(arguments.data / "train", Path(scratch))
    test = read_labels(arguments.data / "test").frames
    images = [read_image(frame.path) for frame in test]
    blobs, pcr, published = (trained[name][0] for name in ("`blobs`", "`pcr`", "`pcr --published`"))

    versions = {
        "As recorded": (images, "bgr8"),
        "As YUYV": ([from_bgr(image, "yuyv") for image in images], "yuyv"),
        f"At {DIM:.0%} brightness": ([cv2.convertScaleAbs(image, alpha=DIM) for image in images], "bgr8"),
    }
    truth, rows = [frame.boxes for frame in test], []
    for name, (detector, seconds) in trained.items():
        rates = (match(truth, detector.detect_batch(*version)).rates(0) for version in versions.values())
        rows.append([name, *(f"{tpr:.3f} / {fdr:.3f}" for tpr, fdr in rates), f"{seconds:.1f} s" if seconds else ""])
    print_table(["TPR / FDR", *versions, "Training"], rows)

    bgr = [cv2.resize(image, SIZE) for image in images]
    yuyv = [from_bgr(image, "yuyv") for image in bgr]
    times = timings(
        {
            RECIPE: (recipe, bgr),
            "`blobs`, BGR": (blobs.detect, bgr),
            "`blobs`, YUYV": (partial(blobs.detect, encoding="yuyv"), yuyv),
            "`pcr`, BGR": (pcr.detect, bgr),
            "`pcr`, YUYV": (partial(pcr.detect, encoding="yuyv"), yuyv),
            "`pcr --published`, YUYV": (partial(published.detect, encoding="yuyv"), yuyv),
        }
    )
    repeated = times["Repeated"]
    medians = [{name: np.median(values) for name, values in column.items()} for column in times.values()]
    rows = [[name, *(f"{each[name]:.1f} ({each[RECIPE] / each[name]:.1f}x)" for each in medians)] for name in repeated]
    print_table(["µs a frame (speed against the recipe)", *times], rows)

    agreements = {"`pcr --published`": agreement(blobs, published, images), "`pcr`": agreement(blobs, pcr, images)}
    speedups = [repeated["`blobs`, YUYV"].mean() / repeated[f"{name}, YUYV"].mean() for name in agreements]
    shares = [f"{inside.mean():.1%} of {len(inside)} frames" for _, inside in agreements.values()]
    rows = [
        ["Centre inside the blob's box", "90%", *shares],
        [
            "Median distance between the centres",
            "not given",
            *(f"{np.median(d):.1f} px" for d, _ in agreements.values()),
        ],
        ["Faster than its CMVision, on average", "4x", *(f"{speedup:.1f}x" for speedup in speedups)],
    ]
    print_table(["", "The paper", *agreements], rows)
    if arguments.plots:
        arguments.plots.mkdir(parents=True, exist_ok=True)
        plot_times(repeated, arguments.plots / "color-times.png")
        plot_distances(agreements, arguments.plots / "color-distances.png")


if __name__ == "__main__":
    main()
