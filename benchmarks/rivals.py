"""The headline table: ballhawk beside every rival, on the same frames in one run.

    python benchmarks/rivals.py ../shared                    # every rival
    python benchmarks/rivals.py ../shared --rivals yolo11n   # just the speed ratio, in seconds

Everyone runs on one thread and returns every candidate, so the calls that are scored are the calls that are timed.
They take turns on blocks of frames, in a rotating order, with one untimed call at the start of each turn.
"""

import argparse
import runpy
import statistics
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

from processes import print_table, run_command

import ballhawk
from ballhawk.evaluation import Matches, match
from ballhawk.evaluation.matching import FAR
from ballhawk.evaluation.timing import Latency, cpu_name, timed
from ballhawk.labels import LabelledFrame, read_labels
from ballhawk.sources import read_image

OURS, YOLO = "ballhawk", "yolo11n"
TITLES = {
    OURS: "**ballhawk**",
    YOLO: "YOLO11n INT8, OpenVINO",
    "yolox-nano": "YOLOX-Nano",
    "fastestdet": "FastestDet",
    "spqr-lbp": "SPQR's LBP cascade",
    "bitbots-haar": "Bit-Bots' Haar cascade",
}
BLOCK = 15
TIMED_SHAPE = (480, 640, 3)


def race(
    contenders: dict[str, Callable], frames: list[LabelledFrame], seconds: dict[str, list], clock: Callable
) -> dict[str, Matches]:
    """Score each contender on a set, and add the times of its 640x480 frames to `seconds`."""
    found, order = defaultdict(list), deque(contenders)
    for start in range(0, len(frames), BLOCK):
        images = [read_image(frame.path) for frame in frames[start : start + BLOCK]]
        order.rotate()
        for name in order:
            contenders[name](images[-1])
            results, times = timed(contenders[name], images, clock)
            found[name] += [[ballhawk.Ball(*map(float, row)) for row in rows] for rows in results]
            seconds[name] += [time for time, image in zip(times, images, strict=True) if image.shape == TIMED_SHAPE]
    return {name: match([frame.boxes for frame in frames], found[name]) for name in contenders}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds peers/ and data/eval/")
    parser.add_argument("--rivals", nargs="+", choices=list(TITLES)[1:], default=list(TITLES)[1:])
    parser.add_argument("--model", type=Path, help="a model to race in place of the bundled one")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time; a busy machine flatters the fast")
    options = parser.parse_args()
    clock = process_time if options.cpu_time else perf_counter

    peers = runpy.run_path(str(options.shared / "peers/peers.py"))["PEERS"]  # also keeps OpenCV to one thread
    detector = ballhawk.load(options.model, threshold=0)
    contenders = {OURS: detector.detect} | {name: peers[name]() for name in dict.fromkeys([YOLO, *options.rivals])}
    sets = [read_labels(options.shared / "data/eval" / name).frames for name in ("nao", "humanoid")]
    seconds: dict[str, list] = defaultdict(list)
    nao, humanoid = (race(contenders, frames, seconds, clock) for frames in sets)

    rows = []
    for name in contenders:
        accuracy = nao[name].recall_at(0.95), nao[name].recall_at(0.95, largest=FAR)
        latency = Latency.of(seconds[name])
        rows.append(
            [TITLES[name], f"{nao[name].ap:.3f}", *(f"{value:.2f}" for value in accuracy), f"{humanoid[name].ap:.3f}"]
            + [f"{value:.2f}" for value in latency]
            + [f"{Latency.of(seconds[YOLO]).median / latency.median:.1f}x"]
        )
    accuracy_heading = ["NAO AP", "Recall at 95% precision", "Far-ball recall", "Humanoid AP"]
    print_table(["Detector", *accuracy_heading, "Median ms", "99th percentile ms", "Speed against YOLO11n"], rows)

    threshold = detector.model.threshold
    tpr, fdr = nao[OURS].rates(threshold)
    kind = "CPU" if options.cpu_time else "wall-clock"
    print(f"Times are {kind} times of {len(seconds[OURS])} frames of 640x480, on {cpu_name()}.")
    print(f"At its default threshold, {threshold:.2f}, ballhawk has TPR {tpr:.3f} and FDR {fdr:.3f} on the NAO set.")
    chosen = ["-m", options.model] if options.model else []
    costs = [run_command("detect", sets[0][0].path, *chosen) for _ in range(6)][1:]
    wall, cpu, memory = map(statistics.median, zip(*costs, strict=True))
    print(f"`ballhawk detect one.jpg` takes {wall:.2f} s ({cpu:.2f} s of CPU) and {memory:.0f} MB: the median of 5.")


if __name__ == "__main__":
    main()
