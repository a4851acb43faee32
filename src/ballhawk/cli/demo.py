"""`ballhawk demo`."""

import statistics
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from ballhawk.cli import options
from ballhawk.cli.terminal import progress_bar

_FRAMES, _PICTURED = 120, 50


def command(
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")] = Path("ballhawk-demo"),
    model: options.ModelPath = None,
) -> None:
    """Render a short match clip, find the ball in it, and write a picture and a video."""
    from ballhawk.detectors import load
    from ballhawk.evaluation import match
    from ballhawk.pictures.drawing import draw_ball
    from ballhawk.sources import write_image
    from ballhawk.sources.recorder import write_video
    from ballhawk.synthetic.clip import FPS, match_clip

    detector = load(model)
    scenes, found, seconds = list(match_clip(_FRAMES)), [], []
    for scene in scenes:
        start = time.perf_counter()
        found.append(detector.detect(scene.image))
        seconds.append(time.perf_counter() - start)
    picture, video = output / "demo.jpg", output / "demo.mp4"
    with progress_bar() as progress, write_video(video, fps=FPS) as write:
        for done, (scene, balls) in enumerate(zip(scenes, found, strict=True), 1):
            for ball in balls:
                draw_ball(scene.image, ball)
            write(scene.image)
            progress("writing", done, _FRAMES)
    write_image(picture, scenes[_PICTURED].image)

    hit = match([scene.boxes for scene in scenes], found).hit
    print(f"Found the ball in {hit.sum()} of {_FRAMES} rendered frames, with {(~hit).sum()} false alarms.")
    print(f"A 640x480 frame took {1e3 * statistics.median(seconds):.2f} ms (median).")
    print(f"Wrote {picture} and {video}. Next: ballhawk detect YOUR_FRAMES --draw out")
