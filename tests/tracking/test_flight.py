import math

import numpy as np
import pytest

from ballhawk import Ball, Camera, Tracker
from ballhawk.tracking import Lens, Pipeline, Pose

FRAME = np.full((480, 640, 3), 200, np.uint8)
CAMERA = Camera(Lens((640, 480), 400, 400, 319.5, 239.5), Pose(0.55, 0.1, x=-1), 0.14)


class Scripted:
    balls = ()

    def detect(self, frame, encoding="bgr8"):
        return list(self.balls)

    def detect_near(self, frame, guesses, encoding="bgr8"):
        return [ball for ball in self.balls if any(math.dist(ball[:2], guess[:2]) < 40 for guess in guesses)]


def ball_at(*place):
    x, y = CAMERA.project(np.array(place)).tolist()
    unposed = Camera(CAMERA.lens, ball_diameter=0.14).locate(Ball(x, y, 10, 1))
    return Ball(x, y, 10 * unposed.range / math.dist(place, (-1, 0, 0.55)), 0.9)


def lob(fps):
    """A ball lies still, flies 1 m high towards the camera at 2 m/s, and rolls on."""
    flown = [max(index / fps - 0.3, 0) for index in range(int(1.5 * fps))]
    return [(4 - 2 * t, 0.3, 0.07 + max(4.4 * t - 4.9 * t * t, 0)) for t in flown]


def run(frames, camera=CAMERA, fps=30, fast=True):
    pipeline, seen = Pipeline(Scripted(), Tracker(fps), camera, fast=fast), []
    for pipeline.detector.balls in frames:
        seen.append([sighting for sighting in pipeline.process(FRAME) if not sighting.predicted])
    return seen, pipeline


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("fps", [15, 30])
def test_a_lob_keeps_its_id_and_is_placed_in_the_air(fps, fast):
    places = lob(fps)
    seen, pipeline = run([[ball_at(*place)] for place in places], fps=fps, fast=fast)
    assert [sighting.track.id for (sighting,) in seen[1:]] == [1] * (len(places) - 1) and pipeline.rejected == 0
    high = [(place, each[0].position) for place, each in zip(places, seen, strict=True) if place[2] > 0.5]
    assert len(high) > fps / 2 and all(at.flying and math.dist(at[:3], place) < 0.02 for place, at in high)
    assert high[-1][1].vx == pytest.approx(-2, abs=0.4)
    assert all(
        math.dist(each[0].position[:2], p[:2]) < 0.02
        for p, each in zip(places, seen, strict=True)
        if p[0] < 3 and p[2] > 0.3
    )
    landed = seen[-1][0].position
    assert not landed.flying and landed[:3] == pytest.approx(places[-1], abs=0.03)
    assert landed.vx == pytest.approx(-2, abs=0.5)


def test_without_its_diameter_a_lob_is_followed_but_not_placed():
    places = lob(30)
    seen, _ = run([[ball_at(*place)] for place in places], Camera(CAMERA.lens, CAMERA.pose))
    assert [each[0].position for place, each in zip(places, seen, strict=True) if place[2] > 0.6] == [None] * 18


def test_a_head_just_above_a_ball_is_still_rejected():
    ball, head = ball_at(3, 0, 0.07), ball_at(3, 0, 0.6)
    seen, pipeline = run([[head, ball]] * 10, fps=15, fast=False)
    assert [[sighting.ball for sighting in each] for each in seen[1:]] == [[ball]] * 9 and pipeline.rejected == 10


def test_what_stays_in_the_air_is_rejected_after_two_seconds():
    seen, pipeline = run([[ball_at(3, 0, 0.07)]] * 5 + [[ball_at(3, 0, 0.6)]] * 45, fps=15)
    assert all(seen[1:35]) and not any(seen[37:]) and pipeline.rejected >= 13
