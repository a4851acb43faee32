"""`ballhawk detect`."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ballhawk.cli.options import BallColor, Device, Json, ModelPath, Threads, Threshold, Topic
from ballhawk.cli.terminal import SkippedInputs, progress_bar
from ballhawk.core import BallhawkError

if TYPE_CHECKING:
    from ballhawk.batch import Result


def command(
    inputs: Annotated[list[Path], Argument(help="Images, folders, videos, ROS bags, or a camera such as 0.")],
    model: ModelPath = None,
    threshold: Threshold = None,
    json: Json = False,
    draw: Annotated[Path | None, Option(help="Write annotated frames to an image, a video or a folder.")] = None,
    track: Annotated[bool, Option("--track", help="Give each ball an id and a velocity.")] = False,
    fast: Annotated[bool, Option("--fast", help="Track, and mostly look only where the balls should be.")] = False,
    fps: Annotated[float, Option(help="The frame rate of images, for --track and --draw.")] = 30,
    camera: Annotated[Path | None, Option(help="A calibration YAML. Adds each ball's position.")] = None,
    topic: Topic = None,
    jobs: Annotated[int, Option("--jobs", "-j", help="Local processes to share the work among.")] = 1,
    cluster: Annotated[str | None, Option(help="The address of a Dask scheduler to run the work on.")] = None,
    threads: Threads = 1,
    device: Device = "cpu",
    ball_color: BallColor = None,
) -> None:
    """Find balls in images, folders, videos, ROS bags or a camera."""
    import cv2

    from ballhawk.batch import Options, Recipe, detect_parallel, detect_sources
    from ballhawk.batch.annotation import annotate, plan_pictures, write_pictures
    from ballhawk.batch.output import json_lines, summary_lines
    from ballhawk.detectors import load
    from ballhawk.sources import find_sources, read_frames
    from ballhawk.sources.source import Shot
    from ballhawk.tracking import Camera

    if not 1 <= jobs <= 1024 or (jobs > 1 and cluster is not None):
        raise BallhawkError("give either --jobs, from 1 to 1024, or --cluster")
    if not 0.1 <= fps <= 1000:
        raise BallhawkError(f"--fps must be from 0.1 to 1000, got {fps}")
    sources = find_sources(inputs, topic=topic)
    targets = plan_pictures(draw, sources, keep=[model, camera]) if draw else {}
    options = Options(track or fast, fast, fps, Camera.read(camera) if camera else None)
    detector = load(model, threshold=threshold, threads=threads, device=device, ball_color=ball_color)
    cv2.setNumThreads(threads)
    report = SkippedInputs()

    def drawn(results: Iterable["Result"]) -> Iterator["Result"]:
        again = read_frames(sources, on_error=lambda _: None)  # workers send no pixels back
        for result in results:
            shot = result.shot or Shot((frame := next(again)).pixels, frame.encoding, frame.time)
            write(result.source.path, annotate(shot, result.sightings), result.time)
            yield result

    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar())
        write = stack.enter_context(write_pictures(targets, fps=fps))
        if jobs > 1 or cluster is not None:
            recipe = Recipe(detector.model, threshold, threads, device, options)
            results = detect_parallel(recipe, sources, jobs=jobs, cluster=cluster, on_error=report, progress=progress)
        else:
            results = detect_sources(detector, sources, options, on_error=report, progress=progress)
        stack.enter_context(closing(results))
        for line in (json_lines if json else summary_lines)(drawn(results) if draw else results):
            print(f"{line}\n", end="", flush=True)  # in one write, so that Ctrl-C leaves whole lines
    if report.failed:
        raise Exit(1)
