"""Models as formats 2 and 3 wrote them, with narrower layers than the bundled one. Never regenerate the files."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import ballhawk
from ballhawk.core import OBJECT_KINDS
from ballhawk.detectors import read_net
from ballhawk.detectors.runtime import open_session
from ballhawk.export.pipeline import export_graph
from ballhawk.training.net.tuner import with_arrays

MODELS = Path(__file__).parents[1] / "fixtures/models"


@pytest.fixture(params=["v2", "v3"])
def stored(request):
    return MODELS / request.param / "net.ballhawk"


@pytest.fixture(scope="module")
def frame():
    """A field with a line, a post and a yellow ball."""
    frame = np.full((480, 640, 3), 40, np.uint8)
    frame[160:] = 50, 130, 40
    frame[300:306] = frame[20:220, 200:216] = 240
    return cv2.circle(frame, (480, 380), 16, (0, 200, 255), -1)


def test_it_opens_whole(stored):
    model = read_net(stored)
    assert model.thresholds == dict(zip(OBJECT_KINDS, (0.3, 0.31, 0.32, 0.33, 0.34, 0.35, 0.36), strict=True))
    assert (model.threshold, model.card["licence"], model.settings["crop"]) == (0.3, "MIT", 48)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_its_graphs_and_its_weights_give_what_they_gave(stored, frame, tmp_path, rebuilt):
    model = read_net(stored)
    (with_arrays(model, {}) if rebuilt else model).save(tmp_path / "again")
    seen = ballhawk.load(tmp_path / "again", threshold=0).perceive(frame)
    post = next(thing for thing in seen.objects if thing.kind == "goalpost")
    assert seen.balls[0] == pytest.approx((210.780, 215.036, 16.146, 0.224), abs=0.01)
    assert (post.x, post.y, post.score) == pytest.approx((211.750, 165.255, 0.218), abs=0.01)
    assert (seen.field.mean(), seen.lines.mean()) == pytest.approx((203.2, 13.54), abs=0.1)


def test_it_exports(stored, frame):
    graph = export_graph(read_net(stored), threshold=0, everything=True)
    (balls,) = open_session(graph).run(["balls"], {"frame": frame[None]})
    assert balls[0] == pytest.approx((210.780, 215.036, 16.146, 0.224), abs=0.01)


@pytest.mark.parametrize(("version", "glances", "weak_balls"), [("v2", 0, 2), ("v3", 6, 0)])
def test_only_format_3_glances_in_place_of_verifying_weak_peaks(frame, version, glances, weak_balls):
    detector = ballhawk.load(MODELS / version / "net.ballhawk", threshold=0)
    assert detector.settings.glances == glances and len(detector.detect(frame)) == 1 + weak_balls


@pytest.mark.parametrize(("version", "scores"), [("v1", [0.929, 0.635]), ("v3", [0.950, 0.577])])
def test_a_patch_model_keeps_its_own_scoring(frame, version, scores):
    frame = cv2.circle(cv2.circle(frame.copy(), (100, 400), 20, (240, 240, 240), -1), (104, 396), 7, (20, 20, 20), -1)
    cv2.circle(frame, (400, 200), 4, (0, 200, 255), -1)
    found = ballhawk.load(MODELS / version / "patch.ballhawk", threshold=0.5).detect(frame)
    assert [ball.score for ball in found] == pytest.approx(scores, abs=0.005)
