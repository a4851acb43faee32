"""What `ballhawk adapt` on one robot's frames does for the team's other robots, and costs at another venue.

python benchmarks/adaptation.py ../shared/data
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from processes import print_table, run_command

from ballhawk.core import Model
from ballhawk.detectors import BUNDLED
from ballhawk.labels import read_labels, write_labels
from ballhawk.training.net.data import examine

ROBOT = "eliza"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument("--frames", type=int, nargs="+", default=[129, 30], help="how many frames to adapt on")
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()

    nao, humanoid = (read_labels(options.data / "eval" / name) for name in ("nao", "humanoid"))
    own = [frame for frame in nao.frames if frame.path.parent.name == ROBOT]
    others = [frame for frame in nao.frames if frame not in own]

    def scores(path: Path) -> list[str]:
        model = Model.read(path)
        team, elsewhere = (examine(model, frames, ["as recorded"]) for frames in (others, humanoid.frames))
        return [f"{figure:.3f}" for figure in (team.ap, *team.rates(model.threshold), elsewhere.ap)]

    rows = [["Bundled", *scores(BUNDLED), "", ""]]
    for count in options.frames:
        with tempfile.TemporaryDirectory() as folder:
            labels, model = Path(folder, "labels.json"), Path(folder, "venue.ballhawk")
            write_labels(replace(nao, frames=[own[index * len(own) // count] for index in range(count)]), labels)
            cost = run_command("adapt", labels, "-o", model, "--minutes", options.minutes)
            rows.append([f"Adapted on {count} frames", *scores(model), f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"])
    print_table(["Model", "Other robots: AP", "TPR", "FDR", "Humanoid AP", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
