import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import ballhawk
from ballhawk.core import KINDS, OBJECT_KINDS, InputError, Model
from ballhawk.detectors.runtime import open_session
from ballhawk.evaluation import match
from ballhawk.labels import Box, LabelledFrame, LabelSet, read_labels
from ballhawk.labels.split import hold_out
from ballhawk.net import design
from ballhawk.net.architecture import NETWORKS
from ballhawk.synthetic import random_scene
from ballhawk.training.net import data, meshes, recipe, stream
from ballhawk.training.net.learner import Learner, widened
from ballhawk.training.net.learning import batch_of
from ballhawk.training.net.networks import Network
from ballhawk.training.net.replay import Replay
from ballhawk.training.net.spotter import SCENE_SIZE, examples_of, spotter_loss
from ballhawk.training.net.supply import deliveries
from ballhawk.training.net.thresholds import best_thresholds, examine, questions
from ballhawk.training.net.tuner import with_arrays


@pytest.fixture(scope="module")
def scenes():
    rng = np.random.default_rng(0)
    return [random_scene(rng, SCENE_SIZE, balls=2) for _ in range(12)]


def spotter_of(model):
    return Network.dequantise(design.architectures(model)["spotter"], design.weights(model, "spotter"))


def test_stored_weights_train_on_and_quantise_back(scenes):
    model = ballhawk.load().model
    pixels, network = np.stack([examples_of(None, scene, 1)[0].pixels for scene in scenes]), spotter_of(model)
    again = with_arrays(model, {f"spotter.{name}": a for name, a in network.quantise(torch.from_numpy(pixels)).items()})
    stored, requantised = (open_session(m.graphs["spotter"]).run(None, {"pixels": pixels})[0] for m in (model, again))
    assert np.abs(network(torch.from_numpy(pixels))["balls"].numpy(force=True) - stored).mean() < 0.05
    assert np.abs(requantised - stored).mean() < 0.1


def test_a_frame_teaches_nothing_of_the_kinds_that_it_does_not_cover(scenes):
    network = spotter_of(ballhawk.load().model)

    def gradients(**changes):
        targets = batch_of([examples_of(None, replace(scene, **changes), 1)[0] for scene in scenes])
        network.zero_grad()
        spotter_loss(network(targets["pixels"], targets["places"][..., 0]), targets).sum().backward()
        return {name for name, head in network.heads.items() if head.weight.grad.any()}

    assert gradients() == {"balls", "field", "kinds", "shapes", "lines"}
    assert gradients(covers=frozenset({"ball"}), objects=(), field=None, lines=None) == {"balls"}


def test_training_learns_and_writes_a_whole_model(cli, rendered_set, tmp_path):
    output, options = tmp_path / "net.ballhawk", ("--steps", 200, "--no-meshes", "--credit", "Us", "--licence", "MIT")
    result = cli("train", "net", rendered_set, "-o", output, *options)
    assert result.code == 0 and list(tmp_path.iterdir()) == [output]
    detector = ballhawk.load(output)
    assert detector.kinds == tuple(KINDS) and detector.model.card["credits"] == ["Us"]
    assert str(rendered_set.parent) not in json.dumps(detector.model.card)
    assert examine(Model.read(output), questions(read_labels(rendered_set).frames, ["as recorded"]))["ball"].ap > 0.1


@pytest.fixture
def train(rendered_set):
    material = recipe.Material([read_labels(rendered_set)])
    return lambda **options: recipe.train_net(material, with_meshes=False, **options)


def test_training_is_seeded_whatever_the_workers(train):
    first, second, other = (train(steps=2, seed=seed, workers=workers) for seed, workers in ((1, 0), (1, 1), (2, 0)))
    assert first.graphs == second.graphs != other.graphs and tuple(first.thresholds) == OBJECT_KINDS


def test_the_workers_mine_with_the_same_weights_however_many_they_are(scenes):
    def crops(workers, learns):
        torch.manual_seed(0)
        spotter, numbers, sums = Network(NETWORKS["spotter"]), range(2 * stream.MOST_AHEAD + 1), []
        spotter.heads["balls"].bias.data[0] = -30
        for delivery in deliveries(lambda _: scenes[0], spotter, scenes=5, seed=0, numbers=numbers, workers=workers):
            sums.append(int(delivery.crops["pixels"].sum()))
            spotter.heads["balls"].bias.data[0] += learns
        return sums

    alone, unchanging = crops(0, learns=1), crops(1, learns=0)
    assert alone == crops(2, learns=1)
    assert alone[:-1] == unchanging[:-1] and alone[-1] != unchanging[-1]


def test_a_teacher_passes_on_what_the_labels_do_not_cover(scenes):
    torch.manual_seed(0)
    bare = replace(scenes[0], covers=frozenset({"ball"}), objects=(), field=None, lines=None)
    pictures = batch_of(examples_of(None, bare, 1))
    crops = {"pixels": pictures["pixels"][:, :48, :48].repeat(2, 1, 1, 1), "target": torch.zeros(2, 7)}
    taught = Learner({name: widened(each) for name, each in NETWORKS.items()}).learn(pictures, crops)
    taught.heads["kinds"].fill_(3)

    def chance(answers):
        pupil = Learner(NETWORKS)
        return [pupil.learn(pictures, crops, answers).heads["kinds"].sigmoid().mean() for _ in range(40)][-1]

    assert chance(None) < 0.03 and chance(taught) > 0.1


def test_training_resumes_after_ctrl_c_and_may_be_lengthened(train, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_CHECKPOINT_SECONDS", 0)
    options, seen = {"checkpoint": tmp_path / "checkpoint", "workers": 0}, []

    def interrupt_once(_, step, __):
        seen.append(step)
        if seen == [1, 2, 3]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(steps=4, progress=interrupt_once, **options)
    with pytest.raises(InputError, match="other frames, another seed"):
        train(steps=4, seed=1, **options)
    train(steps=5, progress=interrupt_once, **options)
    assert seen == [1, 2, 3, 3, 4, 5]
    options["checkpoint"].write_bytes(b"PK")
    with pytest.raises(InputError, match="not a usable checkpoint"):
        train(steps=4, **options)


def test_an_object_with_few_labels_gets_about_the_threshold_of_the_others():
    def matches(kind, frames, hit, false):
        found = [ballhawk.Thing(kind, x, 5, (x - 5, 0, 10, 10), score) for x, score in ((5, hit), (50, false))]
        return match([[Box(0, 0, 10, 10, kind=kind)]] * frames, [found] * frames, kind)

    chosen = best_thresholds(
        {"goalpost": matches("goalpost", 500, 0.7, 0.5), "x_crossing": matches("x_crossing", 3, 0.99, 0.4)}
    )
    assert chosen == pytest.approx({"goalpost": 0.6, "x_crossing": 0.6}, abs=0.005)


def test_labels_without_balls_are_refused(rendered_set):
    labels = read_labels(rendered_set)
    with pytest.raises(InputError, match="too few labelled frames have a ball"):
        recipe.train_net(recipe.Material([replace(labels, frames=[f for f in labels.frames if not f.boxes])]))


def test_a_skipped_recording_is_neither_learned_nor_held_out(rendered_set):
    learned, held = recipe.Material([read_labels(rendered_set)], skipped=["second"]).split()
    assert {frame.path.parent.name for frame in (*learned, *held)} == {"first"}
    assert len(learned) + len(held) == 12 and set(learned).isdisjoint(held)


def test_a_later_set_replaces_the_kinds_that_it_covers_and_keeps_the_rest():
    ball, old, new = Box(0, 0, 9, 9), Box(1, 1, 9, 9, kind="robot"), Box(2, 2, 9, 9, kind="robot")
    first = LabelledFrame(Path("a"), "1.jpg", None, (ball, old), covers=frozenset({"ball", "robot"}))
    second = LabelledFrame(Path(), "a/1.jpg", None, (new,), covers=frozenset({"robot", "goalpost"}))
    (frame,) = data.merged(LabelSet(Path(), [each]) for each in (first, second))
    assert frame.shapes == (ball, new) and frame.covers == {"ball", "robot", "goalpost"}


def test_polygons_become_cut_outs_and_the_fields_outline(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.full((240, 320, 3), 200, np.uint8))
    robot = Box(20, 0, 40, 80, kind="robot", points=((20, 0), (60, 0), (40, 80)))
    field = Box(0, 100, 320, 140, kind="field", points=((0, 100), (320, 100), (320, 240), (0, 240)))
    frame = LabelledFrame(tmp_path, "1.png", (320, 240), (robot, field))
    (figure,), (photo,) = data.figures_of([LabelSet(tmp_path, [frame])]), data.photos_of([frame], kept=1)
    assert figure.cut and figure.sprite.shape == (81, 41, 4) and figure.sprite[10, 20, 3] > 0 == figure.sprite[70, 2, 3]
    assert photo.field[105:].all() and not photo.field[:95].any() and photo.things[0][:3] == ("robot", 40, 80)


def test_the_committed_labels_fit_the_training_frames_and_spare_the_far_recordings(shared):
    files = sorted((Path(__file__).parents[2] / "recipe").glob("*.json"))
    frames = [frame for file in files for frame in read_labels(file, images=shared / "data/train").frames]
    assert len(frames) > 400 and not {frame.path.parent.name for frame in frames} & {"20230709", "20240606"}


def test_robots_are_drawn_from_meshes():
    try:
        figures = meshes.mesh_figures(6, seed=0)
    except ballhawk.BallhawkError as error:
        pytest.skip(str(error))
    assert len(figures) == 6
    for figure in figures:
        assert 0.3 < figure.extent < 1.25 and 0.15 < np.mean(figure.sprite[..., 3] > 128) < 0.9


def test_replay_keeps_the_newest_and_favours_the_hard():
    torch.manual_seed(0)
    replay = Replay(100, (0.1, 1))
    for batch in {}, {"number": torch.arange(60)}:
        replay.add(batch)
    assert set(replay.draw(2000)[1]["number"].tolist()) == set(range(60))
    replay.add({"number": torch.arange(60, 130)})
    slots, batch = replay.draw(2000)
    assert len(replay) == 100 and set(batch["number"].tolist()) == set(range(30, 130))
    replay.rate(slots, torch.where(batch["number"] < 50, 5.0, 0.0))
    assert (replay.draw(2000)[1]["number"] < 50).float().mean().item() == pytest.approx(20 / 28, abs=0.04)


@pytest.mark.parametrize("sizes", [[20, 80], [100], [50, 50], [5] * 20])
def test_held_out_frames_are_whole_recordings_or_blocks(sizes):
    ball = (Box(0, 0, 9, 9),)
    frames = [LabelledFrame(Path(), f"{k}/{i}.jpg", None, ball) for k, size in enumerate(sizes) for i in range(size)]
    learned, held = hold_out(frames, 0.2)
    assert len(held) == 20 and len(learned) == 80
    if min(sizes) <= 20:
        assert not {frame.recording for frame in held} & {frame.recording for frame in learned}
    else:
        assert np.count_nonzero(np.diff([frame in held for frame in frames])) <= 4
