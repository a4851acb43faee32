"""A model's accuracy on every real set, as recorded and on darkened, blurred, tinted and halved copies.

python benchmarks/robustness.py ../shared/data
"""

import argparse
from pathlib import Path

from processes import print_table

import ballhawk
from ballhawk.labels import read_labels
from ballhawk.synthetic.stress import STRESSES
from ballhawk.training.net.data import examine

SETS = ("eval/nao", "eval/humanoid", "eval/sequence", "orange/test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds eval/ and orange/")
    parser.add_argument("--model", type=Path, help="a model to score in place of the bundled one")
    options = parser.parse_args()

    model, rows = ballhawk.load(options.model).model, []
    for name in SETS:
        frames = read_labels(options.data / name).frames
        results = [examine(model, frames, [stress]) for stress in STRESSES]
        figures = [*results[0].rates(model.threshold), *(result.ap for result in results)]
        rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    print_table(["Set", "TPR", "FDR", *(f"AP {stress}" for stress in STRESSES)], rows)


if __name__ == "__main__":
    main()
