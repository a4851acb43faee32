"""Annotated frames, and where they go: one image, one video, or a folder that mirrors the inputs."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ballhawk.core import Array, InputError
from ballhawk.pictures.drawing import FOUND, draw_ball
from ballhawk.sources import to_bgr, write_image
from ballhawk.sources.images import IMAGE_SUFFIXES
from ballhawk.sources.inputs import BAG_SUFFIXES, VIDEO_SUFFIXES
from ballhawk.sources.source import Shot, Source
from ballhawk.tracking import Sighting

_PREDICTED = (0, 220, 255)


def plan_pictures(output: Path, sources: Sequence[Source], *, keep: Sequence[Path | None] = ()) -> dict[Path, Path]:
    """Return the file that each source is drawn to. Raises `InputError` if one is a source, or among `keep`."""
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix in IMAGE_SUFFIXES and (len(sources) > 1 or not sources[0].still):
        raise InputError(output, "can hold only one frame; draw to a folder or an .mp4 file")
    if suffix in IMAGE_SUFFIXES | VIDEO_SUFFIXES | BAG_SUFFIXES:
        targets = {source.path: output for source in sources}
    elif output.exists() and not output.is_dir():
        raise InputError(output, "is not a folder, an image or a video")
    else:
        targets = _mirror(output, sources)
    inputs = {_identity(path) for path in (*(source.path for source in sources), *keep) if path and path.exists()}
    for target in targets.values():
        if target.exists() and _identity(target) in inputs:
            raise InputError(target, "is also an input; choose another output")
    return targets


def annotate(shot: Shot, sightings: Sequence[Sighting]) -> Array:
    """Return a BGR copy of a frame with each ball's circle, score, track id and range."""
    canvas = to_bgr(shot.pixels, shot.encoding).copy()
    for ball, track, position in sightings:
        caption = f"#{track.id} {ball.score:.2f}" if track else f"{ball.score:.2f}"
        if position and position.range is not None:
            caption += f" {position.range:.1f} m"
        draw_ball(canvas, ball, caption, _PREDICTED if track and track.predicted else FOUND)
    return canvas


@contextmanager
def write_pictures(targets: dict[Path, Path], *, fps: float) -> Iterator[Callable[[Path, Array, float | None], None]]:
    """Yield `write(source, bgr, time)`, which sends a frame to its source's target."""
    videos: dict[Path, Callable[..., None]] = {}
    with ExitStack() as stack:

        def write(source: Path, bgr: Array, time: float | None) -> None:
            target = targets[source]
            if target.suffix.lower() in IMAGE_SUFFIXES:
                write_image(target, bgr)
                return
            if target not in videos:
                from ballhawk.sources.recorder import write_video

                stack.close()
                videos.clear()
                videos[target] = stack.enter_context(write_video(target, fps=fps))
            videos[target](bgr, time)

        yield write


def _mirror(folder: Path, sources: Sequence[Source]) -> dict[Path, Path]:
    """Keep each source's path below the sources' common folder. Two that would share a name keep their suffixes."""
    paths = {source.path: (Path(os.path.normpath(source.path.absolute())), source.still) for source in sources}
    root = os.path.commonpath([path.parent for path, _ in paths.values()])
    targets = {}
    for name, (path, still) in paths.items():
        suffix = path.suffix if path.suffix.lower() in IMAGE_SUFFIXES else ".png" if still else ".mp4"
        targets[name] = (folder / path.relative_to(root)).with_suffix(suffix)
    shared = Counter(targets.values())
    for name, (path, _) in paths.items():
        if shared[target := targets[name]] > 1 and path.name != target.name:
            targets[name] = target.with_name(path.name + target.suffix)
    return targets


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
