"""Random scenes: balls, robots, people and litter on a real or a rendered pitch."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import cv2
import numpy as np

from ballhawk.core import BALL, Array, Ball, Thing
from ballhawk.synthetic import optics
from ballhawk.synthetic.balls import HABITS, PATTERNS, Pattern, render_ball
from ballhawk.synthetic.cast import Cast, Figure
from ballhawk.synthetic.chance import Rng, heading, log_uniform, pick, rotation, weighted
from ballhawk.synthetic.collage import collage
from ballhawk.synthetic.photos import Photo
from ballhawk.synthetic.pitch import Pitch, photo_pitch, rendered_pitch
from ballhawk.synthetic.scene import Scene, finish
from ballhawk.synthetic.sprites import Light
from ballhawk.synthetic.stage import Stage
from ballhawk.synthetic.venues import random_view

_BYSTANDERS = {"robot": 0.4, "person": 0.12, "litter": 0.15, "lump": 0.16, "clutter": 0.17}
_BESIDE_THE_FIELD = {"person": 0.3, "clutter": 0.22, "litter": 0.13, "chair": 0.17, "robot": 0.18}
_COLLAGE_KINDS = {BALL: 0.7, "robot": 0.3}
_LARGEST_FIGURE = 1500


class Renderer:
    """Makes scenes, each decided by the generator that it is given.

    Args:
        photos: real frames for backgrounds, halls, clutter and balls. With none, everything is rendered.
        cast: how many different robots, people and pieces of litter are drawn from capsules, of each.
        figures: better robots and people, from meshes and from real frames.
        collages: the share of scenes that are tiled from photos, with nothing added.
        real_share: the share of the other scenes whose background is a photo.
        real_balls: the share of added balls that are cut from the photos. Orange and yellow ones are always rendered.
        patterns: each pattern's share of the rendered balls.
    """

    def __init__(
        self,
        photos: Sequence[Photo] = (),
        *,
        cast: int = 1500,
        figures: Sequence[Figure] = (),
        collages: float = 0,
        real_share: float = 0.4,
        real_balls: float = 0.14,
        patterns: Mapping[Pattern, float] = PATTERNS,
    ) -> None:
        self._photos, self._cast, self._real_share = photos, Cast(figures, cast), real_share
        self._real_balls, self._patterns = real_balls, patterns
        self._with_balls = [photo for photo in photos if photo.whole_balls]
        self._halls = [photo for photo in photos if photo.has_hall]
        self._collages = collages
        self._showing = {
            BALL: [photo for photo in photos if photo.balls],
            "robot": [photo for photo in photos if not photo.loose and "robot" in {t.kind for t in photo.things}],
        }

    def scene(self, rng: Rng, size: tuple[int, int] = (640, 480), *, balls: int | None = None) -> Scene:
        """Return a scene of `size` (width, height) with `balls` added to any in its photo; by default, a few."""
        if self._collages and rng.random() < self._collages and self._showing[kind := weighted(rng, _COLLAGE_KINDS)]:
            return collage(rng, size, self._showing[kind], kind)
        real = bool(self._photos) and rng.random() < self._real_share
        if real:
            pitch = photo_pitch(rng, size, pick(rng, self._photos))
        else:
            pitch = rendered_pitch(rng, *random_view(rng, size), self._halls)
        stage = pitch.stage
        if rng.random() < 0.08 and not real:
            stage.against_the_sun = True
            cv2.copyTo(optics.sunlit(rng, stage.canvas), stage.ground, stage.canvas)
        planned = [each.label for each in stage.placed if isinstance(each.label, Ball)]
        for _ in range(int(rng.integers(5 if real else 7)) if balls is None else balls):
            self._plan_ball(rng, pitch, planned)
        for _ in range(rng.integers(3 if real else 6)):
            self._plan_figure(rng, pitch, weighted(rng, _BYSTANDERS), _spot(rng, stage))
        for _ in range(0 if real else pick(rng, [0, 0, 1, 3, 6])):
            self._plan_figure(rng, pitch, weighted(rng, _BESIDE_THE_FIELD), _beside(rng, stage))
        if rng.random() < 0.17:  # a team waits in a row
            start = _beside(rng, stage)
            step = pitch.venue.robot_height * rng.uniform(0.42, 0.75) * heading(rng.uniform(0, math.tau))
            for index in range(rng.integers(2, 5)):
                self._plan_figure(rng, pitch, "robot", start + index * step)
        for _, job in sorted(pitch.jobs, key=lambda job: -job[0]):
            job()
        if rng.random() < 0.25:
            self._own_body(rng, stage)
        if real and rng.random() < 0.5:  # it has been through a camera once already
            return finish(pitch, optics.expose(rng, stage.canvas))
        image, smear = optics.blur(rng, optics.illuminate(rng, stage.canvas))
        return finish(pitch, optics.expose(rng, image), smear)

    def plain_scene(self, rng: Rng, size: tuple[int, int]) -> Scene:
        """Return a zoomed part of a photo, with nothing added."""
        pitch = photo_pitch(rng, size, pick(rng, self._photos))
        return finish(pitch, pitch.stage.canvas)

    def fair_scene(self, rng: Rng, size: tuple[int, int] = (640, 480), *, balls: int = 1) -> Scene:
        """Return a scene with at least `balls` balls, every one fairly in sight, so that it can be scored."""
        while True:
            scene = self.scene(rng, size, balls=balls)
            inside = all(0 < ball.x < size[0] and 0 < ball.y < size[1] and ball.radius > 4 for ball in scene.balls)
            if inside and len(scene.balls) >= balls and not scene.doubtful:
                return scene

    def _plan_ball(self, rng: Rng, pitch: Pitch, others: list[Ball]) -> None:
        """Add a ball clear of the `others`, on the ground or in the air, and perhaps stand something beside it."""
        stage, pattern = pitch.stage, weighted(rng, self._patterns)
        place, radius = _spot(rng, stage), pitch.venue.ball_diameter / 2 * log_uniform(rng, 0.75, 1.45)
        if rng.random() < 0.15 and stage.points:  # on a line, at a post or beside a mark
            point = pick(rng, stage.points)
            place = stage.camera.pixel_to_ground(np.array([point.x, point.y])) + rng.normal(0, 1.5 * radius, 2)
        (x, y), scale, _ = stage.upright(place, radius)
        habits = HABITS[pattern]
        pixels = max(scale * radius, habits.least_radius * rng.uniform(1, 1.6))
        if flying := rng.random() < habits.flying:
            pixels = log_uniform(rng, habits.least_flying_radius, 22)
            sky = int(np.argmax(stage.ground[:, stage.size[0] // 2] > 128))
            x, y = stage.size[0] * rng.random(), max(sky + 20, 100) * rng.random()
        elif rng.random() < 0.04:  # at the robot's own feet
            pixels, place = log_uniform(rng, 50, 0.5 * stage.size[1]), np.array([stage.pose.x, stage.pose.y])
            x, y = (rng.random(2) * stage.size).tolist()
        elif rng.random() < habits.cut_off:  # so close that the frame's lower edge cuts it off
            pixels, place = log_uniform(rng, 22, 100), np.array([stage.pose.x, stage.pose.y])
            x, y = stage.size[0] * rng.random(), stage.size[1] - 12 + pixels * rng.uniform(-0.3, 0.6)
        if not (pixels < stage.size[1] and math.isfinite(x + stage.distance(place))) or any(
            math.dist((x, y), b[:2]) < pixels + b.radius + 3 for b in others
        ):
            return
        others.append(Ball(x, y, pixels, 1))
        pitch.jobs.append((stage.distance(place), partial(self._ball, rng, stage, others[-1], pattern, flying)))
        if not flying and rng.random() < habits.behind_a_robot:
            towards = heading(math.atan2(stage.pose.y - place[1], stage.pose.x - place[0]) + rng.normal(0, 0.6))
            self._plan_figure(rng, pitch, "robot", place + 0.5 * pitch.venue.robot_height * towards)
        elif not flying and rng.random() < 0.36:
            kind = pick(rng, ["robot", "robot", "robot", "person", "litter", "clutter"])
            self._plan_figure(rng, pitch, kind, place + rng.normal(0, 0.17 * pitch.venue.robot_height, 2))

    def _ball(self, rng: Rng, stage: Stage, ball: Ball, pattern: Pattern, flying: bool) -> None:
        (x, y, radius, _), habits = ball, HABITS[pattern]
        tint, backlit = (
            _tint(rng),
            rng.random() < (0.8 if stage.against_the_sun else 0.09) and radius > 6 and not flying,
        )
        rimmed = backlit and rng.random() < 0.55
        if self._with_balls and not habits.vivid and not rimmed and rng.random() < self._real_balls:
            sprite = pick(rng, self._with_balls).cut_ball(rng)
        else:
            light = Light.from_behind(rng) if rimmed else Light.random(rng)
            sprite = render_ball(rng, radius, pattern, rotation(rng), light)
        if flying and rng.random() < 0.5:
            tint *= rng.uniform(0.5, 1)
        if backlit:  # lit only by the carpet
            around = np.array(cv2.mean(stage.canvas[::16, ::16], stage.ground[::16, ::16])[:3]) + 30
            tint = log_uniform(rng, *((0.9, 2.2) if rimmed else (0.15, 0.8))) * (around / around.max()) ** rng.uniform(
                0.3, 1
            )
        if not flying:
            _ball_shadows(rng, stage, ball, hard=rng.random() < (0.7 if backlit else 0.08))
        stretch = math.exp(rng.normal(0, 0.05 if rng.random() < 0.85 else 0.16))
        moving = rng.random() < habits.moving
        dx, dy = moving * min(radius, 28) * log_uniform(rng, 0.3, 2.8) * heading(rng.normal(0, 0.8))
        size, least = (2 * radius * stretch, 2 * radius / stretch), habits.least_visible
        stage.add(
            sprite, (x, y), size, tint, angle=rng.normal(0, 0.5), movement=(dx, dy), kind=BALL, least_visible=least
        )
        if radius > 12 and not flying and rng.random() < 0.1:  # under a hand or a foot
            angle, length = rng.normal(-math.pi / 2, 0.5), radius * rng.uniform(2.5, 5)
            centre = (x, y) + (length / 2 + radius * rng.uniform(0, 0.6)) * heading(angle)
            limb, size = self._cast.pick(rng, "shoulder").sprite, (length, radius * rng.uniform(0.6, 1.4))
            stage.add(limb, tuple(centre), size, _tint(rng) * rng.uniform(0.4, 1), angle=angle)

    def _plan_figure(self, rng: Rng, pitch: Pitch, kind: str, place: Array) -> None:
        distance, venue = pitch.stage.distance(place), pitch.venue
        heights = {
            "robot": (0.8 * venue.robot_height, 1.25 * venue.robot_height),
            "person": (1.5, 1.9),
            "chair": (0.7, 1.1),
            "lump": (0.5 * venue.ball_diameter, 1.6 * venue.ball_diameter),
        }
        small = venue.ball_diameter, venue.ball_diameter * (3 if kind == "litter" else 6)
        height = log_uniform(rng, *heights.get(kind, small))
        if (rng.uniform(0.3, 2) if kind == "person" else 0.15) < distance < 60:
            pitch.jobs.append((distance, partial(self._figure, rng, pitch.stage, kind, place, height)))

    def _figure(self, rng: Rng, stage: Stage, kind: str, place: Array, height: float) -> None:
        """Stand a figure on the ground, at the size that `height` metres have there."""
        foot, scale, lean = stage.upright(place)
        tilt = math.atan2(stage.pose.height - min(height / 3, 0.2), stage.distance(place))
        if not scale * height < 4 * _LARGEST_FIGURE:
            return
        if kind == "clutter" and self._halls and len((photo := pick(rng, self._halls)).clutter):
            figure = Figure(kind, photo.cut_clutter(rng))
        else:
            figure = self._cast.pick(
                rng, kind.replace("clutter", "litter"), tilt, scale * height, cut=foot[1] < 0.6 * scale * height
            )
        tint = _tint(rng)
        if rng.random() < 0.25:  # in the same poor light as what is behind it
            middle = np.clip(foot - (0, scale * height / 2), 0, stage.size)
            behind = cv2.getRectSubPix(stage.canvas, (9, 9), middle.tolist())
            tint *= ((np.array(cv2.mean(behind)[:3]) + 40) / 220) ** rng.uniform(0.4, 0.9)
        stand(rng, stage, figure, foot, min(scale * height, _LARGEST_FIGURE), lean + rng.normal(0, 0.05), tint)

    def _own_body(self, rng: Rng, stage: Stage) -> None:
        """Show the robot's own shoulder, hand or feet at an edge of the frame."""
        width, height = stage.size
        kind = pick(rng, ["shoulder", "shoulder", "litter", "robot"])
        sprite, side = self._cast.pick(rng, kind).sprite, log_uniform(rng, 50, 260)
        x, y = pick(
            rng, [(width * rng.random(), height)] * 2 + [(width * int(rng.integers(2)), height * rng.uniform(0.4, 1))]
        )
        angle = rng.normal(0, 0.3) if kind == "shoulder" else rng.uniform(0, math.tau)
        stage.add(sprite, (x, y), (side * sprite.shape[1] / sprite.shape[0], side), _tint(rng), angle=angle)
        if kind == "robot":
            stage.unsure.append(Thing(kind, x, y, (x - side / 2, y - side / 2, side, side), 1))


def stand(rng: Rng, stage: Stage, figure: Figure, foot: Array, height: float, lean: float, tint: Array) -> None:
    """Paste a figure whose standing height is `height` pixels with its feet at a pixel, and its shadow under it."""
    size = np.array(figure.sprite.shape[1::-1]) * height * figure.extent / max(figure.sprite.shape)
    if figure.cut:
        size *= max(foot[1] + 0.1 * size[0] + 4, 0.4 * size[1]) / size[1] * rng.uniform(1.05, 1.25)
        lean *= 0.3
    size[0] *= math.exp(rng.normal(0, 0.07))
    x, y = foot + (size[1] / 2 - 0.08 * min(size)) * heading(lean - math.pi / 2)
    if size.max() > 3:
        stage.shadow((foot[0], foot[1] - 0.05 * size[0]), (1.4 * size[0], 0.5 * size[0]), rng.uniform(0, 0.65))
        if stage.against_the_sun:
            stage.shadow((foot[0], foot[1] + 0.3 * size[0]), (size[0], 0.8 * size[0]), rng.uniform(0.5, 0.9), hard=True)
            tint = tint * rng.uniform(0.3, 1)
        kind = figure.kind if figure.kind in ("robot", "person") else None
        stage.add(figure.sprite, (x, y), (size[0], size[1]), tint, angle=lean, kind=kind)


def _ball_shadows(rng: Rng, stage: Stage, ball: Ball, *, hard: bool) -> None:
    x, y, radius, _ = ball
    if hard and rng.random() < 0.5:  # thrown towards the camera, and as dark as the ball
        size = 2 * radius * rng.uniform(0.9, 1.3), radius * rng.uniform(0.5, 2.2)
        centre = x + radius * rng.normal(0, 0.4), y + radius * rng.uniform(0.7, 1) + size[1] / 2
        stage.shadow(centre, size, rng.uniform(0.55, 0.92), hard=True)
    elif hard:
        reach = radius * rng.normal(0, 1.2)
        size = 2 * radius + 1.5 * abs(reach), radius * rng.uniform(0.6, 1.9)
        stage.shadow((x + reach, y + radius * rng.uniform(0.5, 1.4)), size, rng.uniform(0.4, 0.8), hard=True)
    size = radius * rng.uniform(1.8, 3), radius * rng.uniform(0.7, 1.8)
    stage.shadow((x + radius * rng.normal(0, 0.2), y + radius * rng.uniform(0.6, 0.95)), size, rng.uniform(0.1, 0.8))


def _tint(rng: Rng) -> Array:
    """Return how much lighter, darker or more coloured than the scene's white a thing is."""
    level = rng.uniform(0.3, 0.85) if rng.random() < 0.14 else rng.uniform(0.8, 1.4)
    return level * np.exp(rng.normal(0, 0.04, 3))


def _spot(rng: Rng, stage: Stage) -> Array:
    """Return a place on the carpet that is in view, often far away. It is NaN if none is found."""
    x = stage.size[0] * rng.uniform(-0.02, 1.02)
    rows = np.flatnonzero(stage.ground[:, min(max(int(x), 0), stage.size[0] - 1)] > 128)
    if not len(rows):
        return np.full(2, np.nan)
    return stage.camera.pixel_to_ground(np.array([x, rows[0] + (1.06 * rows[-1] - rows[0]) * rng.random() ** 2.2]))


def _beside(rng: Rng, stage: Stage) -> Array:
    """Return a place close to the carpet's far edge."""
    x = int(rng.integers(stage.size[0]))
    edge = stage.camera.pixel_to_ground(np.array([x, np.argmax(stage.ground[:, x] > 128)]))
    eye = np.array([stage.pose.x, stage.pose.y])
    return eye + (edge - eye) * (1 + rng.uniform(-0.3, 0.5) / max(stage.distance(edge), 0.5))


random_scene = Renderer().fair_scene
"""Return a wholly rendered scene that can be scored."""
