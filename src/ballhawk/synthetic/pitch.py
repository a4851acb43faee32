"""An empty stage: a true field through a posed camera, or a part of a real frame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from ballhawk.core import KINDS, Array, Ball
from ballhawk.geometry import FIELDS, Camera, Lens, Pose
from ballhawk.synthetic import carpet
from ballhawk.synthetic.chance import Rng, log_uniform, pick, white_color
from ballhawk.synthetic.goals import Goals
from ballhawk.synthetic.hall import draw_boards, draw_hall
from ballhawk.synthetic.markings import paint_markings
from ballhawk.synthetic.photos import Photo, moved
from ballhawk.synthetic.stage import UNKNOWN, Stage
from ballhawk.synthetic.venues import Venue

Job = tuple[float, Callable[[], None]]
"""Something to draw, and how many metres away it is. The furthest is drawn first."""


@dataclass
class Pitch:
    """A stage with nothing put on it yet, and what is known of it."""

    stage: Stage
    venue: Venue
    covers: frozenset[str]
    field: Array | None
    lines: Array | None
    """With `field`, a label map of the frame's size, if it is known."""
    jobs: list[Job]
    """The goals, which wait to be drawn among whatever else stands there."""


def rendered_pitch(rng: Rng, venue: Venue, camera: Camera, halls: Sequence[Photo] = (), *, tidy: bool = False) -> Pitch:
    """Return a venue as a posed camera sees it. A `tidy` one has good light, fresh paint and nothing lying about."""
    view, white = carpet.GroundView(camera), white_color(rng) * rng.uniform(0.75, 1)
    green = np.array([0.2, 0.5, 0.17]) * rng.uniform(0.85, 1.15, 3) if tidy else carpet.carpet_color(rng)
    roughness = rng.uniform(0.2, 0.9) ** 2 * (0.5 if tidy else 1)
    look = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=4)]
    stage = Stage(carpet.surface(look[0], view, green, roughness), view.inside(venue.carpet), camera, white)
    if not tidy and rng.random() < 0.4:
        carpet.scatter(rng, stage)
    if not tidy and rng.random() < 0.3:
        carpet.scuff(rng, stage)
    wear = 0 if tidy or rng.random() < 0.5 else rng.uniform(0.1, 0.95)
    tint = white * rng.uniform(0.65 if not tidy else 0.95, 1.15)
    clear, faint = paint_markings(
        look[1], stage, venue.field, wear=wear, tint=np.maximum(tint, green.max() * 1.15 * tint / tint.max())
    )
    if not tidy and rng.random() < 0.16:
        carpet.shine(rng, stage, view)

    apron = pick(rng, [0, log_uniform(rng, 0.1, 1), log_uniform(rng, 0.5, 4)])
    floor = venue.carpet[0] + apron, venue.carpet[1] + apron
    if not stage.ground.all():
        within = view.inside(floor) if apron else stage.ground
        if apron:
            bare = carpet.surface(look[2], view, carpet.floor_color(look[2]), 0.05)
            cv2.copyTo(bare, ~stage.ground, stage.canvas)
        draw_hall(look[2], stage, within, halls if look[2].random() < 0.8 else ())
        if look[3].random() < 0.42:
            draw_boards(look[3], stage, floor)

    goals = Goals.random(rng, venue, white)
    jobs: list[Job] = []
    if tidy:
        goals = Goals(venue, white, frame_paint=0.8 * white, net_paint=0.8 * white)
    for end in (-1, 1):
        posts = goals.posts(end)
        jobs.append((max(map(stage.distance, posts)) + 0.01, partial(goals.draw_back, stage, end)))
        jobs += [(stage.distance(foot), partial(goals.draw_post, stage, foot)) for foot in posts]
    return Pitch(stage, venue, frozenset(KINDS), stage.ground, clear | (faint & UNKNOWN), jobs)


def photo_pitch(rng: Rng, size: tuple[int, int], photo: Photo) -> Pitch:
    """Return a part of a real frame, with a camera guessed from where its field ends."""
    view = photo.view(rng, size)
    ground = photo.warp(photo.ground, view, size)
    edge = 8 * int(np.argmax(ground[::8, ::8].mean(1) > 100))
    horizon = edge - (rng.uniform(15, 70) if edge else log_uniform(rng, 40, 700))
    focal, height = size[0] * rng.uniform(0.6, 1.3), log_uniform(rng, 0.4, 0.9)
    pose = Pose(height, math.atan2(size[1] / 2 - horizon, focal))
    stage = Stage(
        photo.warp(photo.image, view, size),
        ground,
        Camera(Lens(size, focal, focal, size[0] / 2, size[1] / 2), pose),
        photo.white,
    )

    for thing in sorted((moved(thing, view) for thing in photo.things), key=lambda thing: thing.y):
        if KINDS[thing.kind].form == "point":
            stage.point(thing.kind, np.array([thing.x, thing.y]))
        else:
            stage.adopt(thing)
    stage.unsure += [moved(thing, view) for thing in photo.unsure]
    growth = math.sqrt(abs(np.linalg.det(view[:, :2])))
    for ball in photo.balls:
        stage.adopt(Ball._make([*(view @ (ball.x, ball.y, 1)).tolist(), ball.radius * growth, 1]), loose=photo.loose)

    field, lines = (
        None if m is None else photo.warp(m, view, size, cv2.INTER_NEAREST) for m in (photo.field, photo.lines)
    )
    if lines is None and field is not None:  # at least there is no line off the field
        lines = np.bitwise_and(cv2.dilate(field, np.ones((7, 7), np.uint8)).astype(np.uint8), UNKNOWN)
    venue = Venue(FIELDS["kid"], ball_diameter=height * log_uniform(rng, 0.12, 0.3), robot_height=height * 1.2)
    return Pitch(stage, venue, photo.covers, field, lines, [])
