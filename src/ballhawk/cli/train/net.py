"""`ballhawk train net`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ballhawk.cli import options
from ballhawk.cli.terminal import progress_bar
from ballhawk.core import check_output


def command(
    data: Annotated[list[Path], Argument(help="Labelled frames, in any label format.")],
    output: options.ModelOutput,
    loose: Annotated[
        list[Path] | None, Option(help="More labelled frames, with boxes too loose to give a size.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, help="Default: as many as the bundled model had.")] = None,
    seed: options.Seed = 0,
    credit: Annotated[list[str] | None, Option(help="A line of credit for the model card.")] = None,
    licence: Annotated[str | None, Option(help="The model's licence, for its card.")] = None,
    class_name: options.ClassName = None,
) -> None:
    """Train the default method from nothing. Run it again to go on after an interruption."""
    from ballhawk.labels import read_labels
    from ballhawk.training.net import recipe
    from ballhawk.training.net.trainer import share_cores

    check_output(output, [*data, *(loose or [])])
    tight_sets, loose_sets = (
        [read_labels(path, class_name=class_name) for path in paths] for paths in (data, loose or [])
    )
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    with progress_bar() as progress:
        model = recipe.train_net(
            tight_sets,
            loose=loose_sets,
            steps=steps or recipe.STEPS,
            seed=seed,
            workers=share_cores(),
            checkpoint=checkpoint,
            progress=progress,
        )
    model.card |= {key: value for key, value in (("credits", credit), ("licence", licence)) if value}
    model.save(output)
    checkpoint.unlink(missing_ok=True)
    print(*model.card["training"], f"Wrote {output}, with threshold {model.threshold}.", sep="\n")
