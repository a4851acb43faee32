"""What `ballhawk adapt` does for other recordings of the same team, and what it costs at another venue.

python benchmarks/adaptation.py ../shared/data
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from processes import print_table, run_command

from ballhawk.core import Model
from ballhawk.detectors import BUNDLED
from ballhawk.labels import LabelledFrame, read_labels, write_labels
from ballhawk.training.net.data import examine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds eval/ and orange/")
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()

    names = "eval/nao", "eval/humanoid", "orange/train", "orange/test"
    nao, humanoid, orange, other_log = (read_labels(options.data / name) for name in names)
    eliza = [frame for frame in nao.frames if frame.path.parent.name == "eliza"]
    other_robots = [frame for frame in nao.frames if frame not in eliza]
    venues = {"Orange": (orange, other_log.frames), "NAO": (replace(nao, frames=eliza), other_robots)}

    def scores(path: Path, test: list[LabelledFrame]) -> list[str]:
        model = Model.read(path)
        team, elsewhere = (examine(model, frames, ["as recorded"]) for frames in (test, humanoid.frames))
        return [f"{figure:.3f}" for figure in (team.ap, *team.rates(model.threshold), elsewhere.ap)]

    rows = []
    for venue, (labels, test) in venues.items():
        rows.append([f"{venue}, bundled model", *scores(BUNDLED, test), "", "", ""])
        for count in (129, 30):
            frames = [labels.frames[index * len(labels.frames) // count] for index in range(count)]
            with tempfile.TemporaryDirectory() as folder:
                file = write_labels(replace(labels, frames=frames), Path(folder, "labels.json"))
                model = Path(folder, "venue.ballhawk")
                cost = run_command("adapt", file, "-o", model, "--minutes", options.minutes)
                weights = "Kept" if Model.read(model).graphs == Model.read(BUNDLED).graphs else "New"
                costs = f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"
                rows.append([f"{venue}, adapted on {count} frames", *scores(model, test), weights, *costs])
    print_table(["Venue", "AP", "TPR", "FDR", "Humanoid AP", "Weights", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
