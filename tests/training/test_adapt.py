import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

import ballhawk
from ballhawk.core import Model
from ballhawk.detectors import BUNDLED, from_model, read_net
from ballhawk.evaluation import match
from ballhawk.geometry import FIELDS
from ballhawk.labels import Box, LabelledFrame, LabelSet, read_labels
from ballhawk.sources import read_frames, read_image
from ballhawk.synthetic import match_clip, view_of
from ballhawk.synthetic.clip import CAMERA
from ballhawk.training.net import adapt, teaching
from ballhawk.training.net.tuner import with_arrays

FORMAT_1 = Path(__file__).parents[1] / "fixtures/models/v1/net.ballhawk"


@pytest.fixture
def briefly(monkeypatch):
    """Makes `adapt` take a fixed number of steps at the full rate, however busy the machine is."""
    stream = adapt.lesson_stream
    monkeypatch.setattr(
        adapt, "lesson_stream", lambda render, seed, _, workers: stream(render, seed, range(50), workers)
    )
    monkeypatch.setattr(adapt, "_RENDERED_TEST", 20)
    return lambda start, labels: adapt.adapt(start, [labels], seconds=3600)


def shifted(model, name, index, amount):
    array = model.arrays[name].copy()
    array[index] += amount
    return with_arrays(model, {name: array})


def test_it_repairs_misplaced_balls_and_leaves_every_other_kind_as_it_was(briefly, rendered_set):
    start = shifted(ballhawk.load().model, "verifier.balls.bias", 1, 1)
    result = briefly(start, read_labels(rendered_set))
    (before, after), frame = result.changes["ball"].venue, next(match_clip(1)).image
    assert result.improved and list(result.changes) == ["ball"] and after.ap > before.ap + 0.1
    assert f"Adapted for {result.steps} steps" in result.model.card["training"][-1] and result.steps >= 50
    old, new = (from_model(model).perceive(frame) for model in (start, result.model))
    assert old.objects and new.objects == old.objects and np.array_equal(new.lines, old.lines)


def test_it_repairs_one_other_kind_and_leaves_the_ball_as_it_was(briefly, tmp_path):
    frames = []
    for index in range(30):
        rng = np.random.default_rng(index)
        pose = replace(CAMERA.pose, x=rng.uniform(0, 2), y=rng.normal(0, 0.3), yaw=rng.normal(0, 0.1))
        scene = view_of(replace(CAMERA, pose=pose), FIELDS["spl"], rng)
        cv2.imwrite(str(tmp_path / f"{index}.png"), scene.image)
        frames.append(
            LabelledFrame(tmp_path, f"{index}.png", None, tuple(scene.shapes), covers=frozenset({"goalpost"}))
        )
    start = shifted(ballhawk.load().model, "spotter.shapes.bias", 2 * 8, 1.3)  # a post's x offset
    result = briefly(start, LabelSet(tmp_path, frames))
    before, after = result.changes["goalpost"].venue
    assert result.improved and result.shares_a_recording and after.ap > before.ap + 0.1
    old, new = (from_model(model).perceive(next(match_clip(1)).image) for model in (start, result.model))
    assert old.balls and new.balls == old.balls and result.model.thresholds["robot"] == start.thresholds["robot"]
    robots = [sorted(thing.x for thing in seen.objects if thing.kind == "robot") for seen in (old, new)]
    assert robots[0] and robots[1] == pytest.approx(robots[0], abs=6)


def test_a_model_of_format_1_adapts(briefly, rendered_set, tmp_path, monkeypatch):
    monkeypatch.setattr(adapt, "_gains", lambda _: True)
    start = read_net(FORMAT_1)
    briefly(start, read_labels(rendered_set)).model.save(tmp_path / "new")
    adapted = read_net(tmp_path / "new")
    assert adapted.networks == start.networks and adapted.graphs["verifier"] != start.graphs["verifier"]
    assert ballhawk.load(tmp_path / "new", threshold=0).detect(list(match_clip(50))[-1].image)


@pytest.fixture
def harmful(monkeypatch):
    weight = -ballhawk.load().model.arrays["verifier.balls.weight"]
    monkeypatch.setattr(adapt, "_tune", lambda *_: ({"ball": {"verifier.balls.weight": weight}}, 1))
    monkeypatch.setattr(adapt, "_RENDERED_TEST", 20)


def test_it_keeps_the_starting_weights_when_it_does_harm(cli, rendered_set, tmp_path, harmful):
    result = cli("adapt", rendered_set, "-o", tmp_path / "venue.ballhawk")
    assert result.code == 0 and all(words in result.out for words in ("no better", "not kept", "share a recording"))
    kept, bundled = Model.read(tmp_path / "venue.ballhawk"), Model.read(BUNDLED)
    assert (kept.graphs, kept.threshold) == (bundled.graphs, bundled.threshold)
    assert cli("adapt", rendered_set, "-o", tmp_path / "venue.ballhawk").code == 0  # its own output may be replaced


def test_a_teacher_labels_a_recording(cli, rendered_set, tmp_path, harmful, monkeypatch):
    monkeypatch.setattr(teaching, "MOST_FRAMES", 13)
    labels = teaching.taught(ballhawk.load(), read_frames(rendered_set), tmp_path / "frames")
    assert [frame.name for frame in labels.frames] == [f"{n // 12}/{n:09}.jpg" for n in range(0, 24, 2)]
    assert len(list(tmp_path.glob("frames/*/*"))) == 12 and "robot" in labels.frames[0].covers
    seen = [ballhawk.load().detect(read_image(frame.path)) for frame in labels.frames]
    assert match([frame.boxes for frame in labels.frames], seen).rates(0) == (1, 0)
    result = cli("adapt", rendered_set, "--teacher", BUNDLED, "-o", tmp_path / "venue.ballhawk")
    assert result.code == 0 and "agreement" in result.out


def matches_with(hit, false):
    found = [ballhawk.Ball(10, 10, 10, hit), ballhawk.Ball(90, 90, 10, false)]
    return match([[Box(0, 0, 20, 20)]], [found])


def test_fewer_errors_at_the_same_ap_count_as_better():
    change = adapt.Change(False, (matches_with(0.99, 0.9), matches_with(0.99, 0.1)), (0.9, 0.9), (0.8, 0.8))
    assert change.venue[0].ap == change.venue[1].ap == 1 and adapt._gains({"ball": change})
    assert not adapt._gains({"ball": replace(change, venue=change.venue[::-1])})
    assert not adapt._gains({"ball": replace(change, elsewhere=(0.9, 0.8))})


def test_a_threshold_never_rises_so_far_that_less_is_found():
    truth = [[Box(0, 0, 20, 20)]] * 3
    found = [[ballhawk.Ball(10, 10, 10, score), ballhawk.Ball(90, 90, 10, 0.8)] for score in (0.99, 0.99, 0.6)]
    assert adapt._threshold("ball", match(truth, found), match(truth, found), 0.5, labels=1000) == 0.5
    assert 0.9 < adapt._threshold("ball", matches_with(0.99, 0.9), matches_with(0.99, 0.9), 0.5, labels=1000) < 0.99


def test_it_refuses_other_methods(cli, rendered_set, tmp_path):
    result = cli("adapt", rendered_set, "-m", "orange", "-o", tmp_path / "venue.ballhawk")
    assert result.code == 1 and "only net models" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux renders in other processes")
def test_a_killed_trainer_leaves_no_worker():
    script = (
        "import time; from ballhawk.synthetic import Renderer; from ballhawk.training.net import spotter, stream\n"
        "for _ in stream.lesson_stream(lambda r: Renderer(cast=1).scene(r, spotter.SCENE_SIZE), 0, range(99), 1):\n"
        "    print(flush=True); time.sleep(100)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=os.environ) as trainer:
        trainer.stdout.readline()
        workers = psutil.Process(trainer.pid).children()
        trainer.kill()
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 4)[1])
