import math
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import ballhawk
from ballhawk import Ball
from ballhawk.core import KINDS
from ballhawk.detectors import BUNDLED
from ballhawk.detectors.net import NetDetector
from ballhawk.detectors.runtime import open_session
from ballhawk.evaluation import MaskScore, match, match_kinds, score_mask
from ballhawk.export.pipeline import export_graph
from ballhawk.geometry import FIELDS, Camera, Lens, Pose
from ballhawk.labels import read_labels, read_mask
from ballhawk.sources import read_image
from ballhawk.synthetic import match_clip, random_scene, view_of


@pytest.fixture(scope="module")
def detector():
    return ballhawk.load()


@pytest.fixture(scope="module")
def scene():
    return list(match_clip(60))[-1]


def test_bundled_file_is_small_and_has_its_card(detector):
    assert BUNDLED.stat().st_size < 4_000_000
    assert {"data", "credits", "licence", "limits", "training"} <= detector.model.card.keys()


def test_accuracy_on_rendered_scenes():
    rng, everything = np.random.default_rng(7), ballhawk.load(threshold=0)
    scenes = [random_scene(rng, balls=index % 3) for index in range(150)]
    assert match([s.boxes for s in scenes], [everything.detect(s.image) for s in scenes]).ap > 0.74


@pytest.mark.parametrize(
    ("name", "ap", "recall95", "tpr", "fdr"), [("nao", 0.96, 0.94, 0.93, 0.02), ("humanoid", 0.88, 0.8, 0.78, 0.05)]
)
def test_accuracy_on_real_frames(shared, name, ap, recall95, tpr, fdr):
    frames, everything = read_labels(shared / "data/eval" / name).frames, ballhawk.load(threshold=0)
    matches = match([f.boxes for f in frames], [everything.detect(read_image(f.path)) for f in frames])
    rates = matches.rates(everything.model.threshold)
    assert matches.ap >= ap and matches.recall_at(0.95) >= recall95 and rates[0] >= tpr and rates[1] <= fdr


def test_accuracy_on_far_balls(shared):
    frames = runpy.run_path(Path(__file__).parents[2] / "benchmarks/real_sets.py")["frames_of"](shared, "far")
    everything = ballhawk.load(threshold=0)
    assert match([f.shapes for f in frames], [everything.detect(read_image(f.path)) for f in frames]).ap >= 0.72


@pytest.mark.parametrize("size", [(160, 120), (320, 240), (641, 479), (1280, 960), (1920, 1440), (3840, 2880)])
def test_any_frame_size(detector, scene, size):
    scale, (truth,) = size[0] / 640, scene.balls
    ball = detector.detect(cv2.resize(scene.image, size, interpolation=cv2.INTER_AREA))[0]
    assert math.dist(ball[:2], (truth.x * scale, truth.y * scale)) < 0.2 * truth.radius * scale
    assert ball.radius == pytest.approx(truth.radius * scale, rel=0.15)


@pytest.mark.parametrize(
    ("size", "share"),
    [
        (size, share)
        for size, most in (((160, 120), 0.9), ((640, 480), 0.9), ((1280, 720), 0.8), ((3840, 2160), 0.8))
        for share in (0.5, most)
    ],
)
def test_ball_that_fills_much_of_the_frame(detector, scene, size, share):
    (truth,), radius = scene.balls, share * size[1] / 2
    zoom = radius / truth.radius
    matrix = np.array(
        [[zoom, 0, size[0] / 2 - zoom * (truth.x - 0.5)], [0, zoom, size[1] / 2 - zoom * (truth.y - 0.5)]]
    )
    (ball,) = detector.detect(cv2.warpAffine(scene.image, matrix, size))
    assert math.dist(ball[:2], np.divide(size, 2)) < 0.2 * radius and ball.radius == pytest.approx(radius, rel=0.2)


@pytest.mark.parametrize("miss", [0, 0.6, 3])
def test_detect_near_recovers_from_a_poor_guess(detector, scene, miss):
    (truth,) = scene.balls
    (ball,) = detector.detect_near(scene.image, [truth._replace(x=truth.x + miss * truth.radius)])
    assert math.dist(ball[:2], truth[:2]) < 0.2 * truth.radius


@pytest.mark.parametrize("guess", [Ball(100, 420, 25, 1), Ball(-500, 100, 10, 1), Ball(639, 600, 60, 1)])
def test_detect_near_invents_nothing(detector, scene, guess):
    assert detector.detect_near(scene.image, [guess]) == []


def test_graphs_that_open_but_do_not_fit_are_refused_on_loading(tmp_path):
    model = ballhawk.load().model
    for wrong in ({"spotter": export_graph(model)}, {"verifier": model.graphs["spotter"]}):
        replace(model, graphs=model.graphs | wrong).save(tmp_path / "odd")
        with pytest.raises(ballhawk.BallhawkError, match="odd: is a damaged model"):
            ballhawk.load(tmp_path / "odd")


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("nao", {"robot": 0.83, "goalpost": 0.85, "penalty_mark": 0.88}),
        ("humanoid", {"goalpost": 0.7}),
        (
            "crossings",
            {"goalpost": 0.9, "penalty_mark": 0.92, "l_crossing": 0.82, "t_crossing": 0.8, "x_crossing": 0.88},
        ),
    ],
)
def test_accuracy_of_the_other_kinds_on_real_frames(shared, detector, name, least):
    frames = read_labels(shared / "data/eval" / name).frames
    matches = match_kinds(frames, [detector.perceive(read_image(frame.path), threshold=0) for frame in frames], least)
    for kind, ap in least.items():
        assert matches[kind].ap >= ap and matches[kind].rates(detector.thresholds[kind])[1] <= 0.1, kind


def test_accuracy_of_the_maps_on_real_frames(shared, detector):
    frames = read_labels(shared / "data/eval/masks").frames
    score = MaskScore.sum(score_mask(read_mask(f.mask), detector.perceive(read_image(f.path))) for f in frames)
    assert score.field_iou >= 0.975 and score.line_f1 >= 0.86


def test_perceive_gives_what_detect_gives_and_the_rest_of_the_field(detector, scene):
    seen, cheap = detector.perceive(scene.image), detector.perceive(scene.image, balls_only=True)
    assert seen.balls == cheap.balls == detector.detect(scene.image) and detector.kinds == tuple(KINDS)
    assert np.array_equal(seen.field, cheap.field) and not cheap.objects and cheap.lines is None
    assert seen.on_field(seen.balls[0]) and not seen.on_field(Ball(320, 20, 5, 1))
    assert [thing.score for thing in seen.objects] == sorted((thing.score for thing in seen.objects), reverse=True)
    assert all(thing.score >= detector.thresholds[thing.kind] - 1e-6 for thing in seen.objects)
    assert len(detector.perceive(scene.image, threshold=0).objects) > len(seen.objects)
    for kind in ("robot", "goalpost", "penalty_mark"):
        assert match([scene.shapes], [seen.objects], kind).hit.any(), kind


def test_a_crossing_has_the_directions_of_its_arms(detector):
    errors = []
    for seed, yaw in enumerate(np.linspace(-1.2, 1.2, 9)):
        camera = Camera(Lens((640, 480), 450, 450, 320, 240), Pose(0.9, 0.5, yaw=yaw, x=1.5))
        scene = view_of(camera, FIELDS["kid"], np.random.default_rng(seed))
        for thing in detector.perceive(scene.image).objects:
            assert len(thing.arms) == KINDS[thing.kind].arms
            for label in scene.objects:
                if label.kind == thing.kind and math.dist(label[1:3], thing[1:3]) < 12:
                    errors += [min(abs(math.remainder(arm - a, math.tau)) for a in thing.arms) for arm in label.arms]
    assert len(errors) > 30 and math.degrees(np.median(errors)) < 10


def test_every_ball_of_a_crowd_is_found(detector, crowd):
    frame, places = crowd
    assert len(detector.detect(frame)) == len(places) >= 64


def test_ten_balls_are_ten(shared, detector):
    assert len(detector.detect(read_image(shared / "failing/ten-balls.jpg"))) == 10


def test_a_glance_finds_far_balls_that_the_picture_misses(detector):
    camera = Camera(Lens((544, 448), 213, 213, 272, 224), Pose(1, 0.2, x=-6.7))
    scenes = [
        view_of(camera, FIELDS["adult"], np.random.default_rng(seed), balls=[(-1.5, y)], ball_diameter=0.14)
        for seed, y in enumerate(np.linspace(-1.5, 1.5, 20))
    ]
    truth = [[shape._replace(ignored=False) for shape in scene.shapes] for scene in scenes]
    without = NetDetector(replace(detector.model, settings=detector.model.settings | {"glances": 0}))
    found, before = (match(truth, [each.detect(scene.image) for scene in scenes]).hit for each in (detector, without))
    assert found.all() and len(found) >= before.sum() + 8


def test_on_cuda_each_session_keeps_to_one_shape(detector, monkeypatch):
    shapes = []

    def on_the_cpu(graph, **_):
        session, seen = open_session(graph), set()
        shapes.append(seen)
        return SimpleNamespace(run=lambda names, feed: seen.add(feed["pixels"].shape) or session.run(names, feed))

    monkeypatch.setattr("ballhawk.detectors.net.detector.open_session", on_the_cpu)
    on_cuda = NetDetector(detector.model, device="cuda")
    for seen in shapes:
        seen.clear()
    for count in 1, 2, 4:
        image = random_scene(np.random.default_rng(count), balls=count).image
        assert on_cuda.perceive(image).balls == on_cuda.detect(image) == detector.detect(image)
    assert list(map(len, shapes)) == [1, 1, 1, 1]


def test_reach_far_finds_a_small_ball_in_a_large_frame():
    camera = Camera(Lens((3840, 2160), 1500, 1500, 1920, 1080), Pose(1, 0.25, x=-6.5))
    scene = view_of(camera, FIELDS["adult"], np.random.default_rng(0), balls=[(5, 1.2)], ball_diameter=0.1)
    far = ballhawk.load(reach="far")
    assert 12 < scene.boxes[0].side < 15 and match([scene.boxes], [far.detect(scene.image)]).hit.any()
    assert far.detect_batch([scene.image] * 2) == [far.perceive(scene.image).balls] * 2


def test_explain_shows_the_heat_and_the_maps_where_things_are(detector, scene):
    from ballhawk.pictures.net import explain

    (ball,), panels = scene.balls, list(explain(detector, scene.image).values())
    heat, _, tiles, _, maps, _ = (panel.astype(int) for panel in panels)
    glow = (heat - 0.35 * scene.image).sum(2)
    assert math.dist(np.unravel_index(glow.argmax(), glow.shape)[::-1], ball[:2]) < 16
    assert np.abs(tiles[86:126, 86:126] - tiles[:40, :40]).mean() > 30  # the first crop is centred on the ball
    tint = (maps - 0.35 * scene.image).sum(2)
    assert tint[scene.lines == 255].mean() > tint[scene.field == 255].mean() > 10 * tint[scene.field == 0].mean()
