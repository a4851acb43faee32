import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import ballhawk
from ballhawk.core import InputError, Model
from ballhawk.detectors import BUNDLED
from ballhawk.detectors.net import stages
from ballhawk.detectors.runtime import open_session
from ballhawk.evaluation import match
from ballhawk.export.networks import network_graphs
from ballhawk.labels import Box, LabelledFrame, read_labels
from ballhawk.labels.split import hold_out
from ballhawk.synthetic import random_scene
from ballhawk.training.net import adapt, recipe
from ballhawk.training.net.networks import Network
from ballhawk.training.net.spotter import SCENE_SIZE, Picture


@pytest.fixture(scope="module")
def pictures():
    rng = np.random.default_rng(0)
    return [Picture.of(random_scene(rng, SCENE_SIZE, balls=2)) for _ in range(12)]


def test_perfect_outputs_decode_to_the_labels(pictures):
    for picture in pictures:
        targets = picture.example()[1]
        cells = np.dstack([np.where(targets[..., 0] > 0, 5, -5), targets[..., 2:5]]).astype(np.float32)
        found = stages.read_heat_map(cells, (1, 1), 0, 1000)
        for ball in picture.balls[(picture.balls[:, :2] < (256, 192)).all(1)]:
            assert min(np.abs(np.subtract(other[:3], ball[:3])).max() for other in found) < 0.01


def test_stored_weights_train_on_and_quantise_back(pictures):
    model = ballhawk.load().model
    pixels = np.stack([picture.example()[0] for picture in pictures])
    network = Network.dequantise("spotter", model.arrays)
    again = network_graphs(model.arrays | network.quantise(torch.from_numpy(pixels)))
    stored, requantised = (open_session(g["spotter"]).run(None, {"pixels": pixels})[0] for g in (model.graphs, again))
    assert np.abs(network(torch.from_numpy(pixels)).numpy(force=True) - stored).mean() < 0.05
    assert np.abs(requantised - stored).mean() < 0.1


def test_training_learns_and_writes_a_whole_model(cli, rendered_set, tmp_path):
    output = tmp_path / "net.ballhawk"
    result = cli("train", "net", rendered_set, "-o", output, "--steps", 160, "--credit", "Us", "--licence", "MIT")
    assert result.code == 0 and list(tmp_path.iterdir()) == [output]
    card = ballhawk.load(output).model.card
    assert card["credits"] == ["Us"] and str(rendered_set.parent) not in json.dumps(card)
    assert recipe.examine(Model.read(output), read_labels(rendered_set).frames).ap > 0.2


def test_training_is_seeded_whatever_the_workers(rendered_set):
    labels = [read_labels(rendered_set)]
    first, second, other = (recipe.train_net(labels, steps=2, seed=s, workers=w) for s, w in ((1, 0), (1, 1), (2, 0)))
    assert first.graphs == second.graphs != other.graphs


def test_training_resumes_after_ctrl_c(rendered_set, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_CHECKPOINT_SECONDS", 0)
    labels, options, seen = [read_labels(rendered_set)], {"checkpoint": tmp_path / "checkpoint", "workers": 0}, []

    def interrupt_once(_, step, __):
        seen.append(step)
        if seen == [1, 2, 3]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recipe.train_net(labels, steps=4, progress=interrupt_once, **options)
    with pytest.raises(InputError, match="other data, steps or seed"):
        recipe.train_net(labels, steps=5, **options)
    recipe.train_net(labels, steps=4, progress=interrupt_once, **options)
    assert seen == [1, 2, 3, 3, 4]
    options["checkpoint"].write_bytes(b"PK")
    with pytest.raises(InputError, match="not a usable checkpoint"):
        recipe.train_net(labels, steps=4, **options)


def test_labels_without_balls_are_refused(rendered_set):
    labels = read_labels(rendered_set)
    with pytest.raises(InputError, match="0 labelled frames have a ball"):
        recipe.train_net([replace(labels, frames=[frame for frame in labels.frames if not frame.boxes])])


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


def test_adapt_repairs_a_model_that_misplaces_balls(rendered_set, monkeypatch):
    start = ballhawk.load().model
    start.arrays["verifier.head.bias"] += np.array([0, 1, 0, 0], np.float32)
    start.graphs = network_graphs(start.arrays)
    stream = adapt.scene_stream
    monkeypatch.setattr(
        adapt, "scene_stream", lambda render, seed, _, workers: stream(render, seed, range(60), workers)
    )
    result = adapt.adapt(start, [read_labels(rendered_set)], seconds=3600)
    assert result.improved and result.venue[1].ap > result.venue[0].ap + 0.1
    assert result.model.graphs != start.graphs and "Adapted for 60 steps" in result.model.card["training"][-1]


def test_adapt_keeps_the_starting_weights_when_it_does_harm(cli, rendered_set, tmp_path, monkeypatch):
    def ruin(start, *_):
        arrays = start.arrays | {"verifier.head.weight": -start.arrays["verifier.head.weight"]}
        return replace(start, arrays=arrays, graphs=network_graphs(arrays)), 1

    monkeypatch.setattr(adapt, "_tune", ruin)
    result = cli("adapt", rendered_set, "-o", tmp_path / "venue.ballhawk")
    assert result.code == 0 and "no better" in result.out and "before" in result.out
    kept, bundled = Model.read(tmp_path / "venue.ballhawk"), Model.read(BUNDLED)
    assert (kept.graphs, kept.threshold) == (bundled.graphs, bundled.threshold)


def test_adapt_counts_fewer_errors_at_the_same_ap_as_better():
    truth, ball = [[Box(0, 0, 20, 20)]], ballhawk.Ball(10, 10, 10, 0.99)
    noisy, clean = (match(truth, [[ball, ballhawk.Ball(90, 90, 10, score)]]) for score in (0.9, 0.1))
    assert noisy.ap == clean.ap == 1 and adapt._merit(clean, 0.8) > adapt._merit(noisy, 0.8)


def test_adapt_refuses_other_methods(cli, rendered_set, tmp_path):
    result = cli("adapt", rendered_set, "-m", "orange", "-o", tmp_path / "venue.ballhawk")
    assert result.code == 1 and "only net models" in result.err
