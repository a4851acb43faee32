"""These download timm's ImageNet weights. AlexNet's come from a file of random ones."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torchvision.models import AlexNet

import ballhawk
from ballhawk.core import BallhawkError, InputError
from ballhawk.detectors.patch import PatchClassifier, PatchDetector
from ballhawk.evaluation import evaluate
from ballhawk.labels import read_labels
from ballhawk.training.patch.backbones import load_backbone
from ballhawk.training.patch.cache import Bottlenecks, remember
from ballhawk.training.patch.dataset import Dataset, gather
from ballhawk.training.patch.folders import Patches
from ballhawk.training.patch.options import Options
from ballhawk.training.patch.pipeline import train

SMALL = "mobilenetv3_small_050.lamb_in1k"
NOISE = np.random.default_rng(0).integers(256, size=(6, 50, 50, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return Options(steps=200, locator_steps=0, rendered=0, max_patches=2500, cache=tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def dataset(rendered_set, options):
    return gather([read_labels(rendered_set)], [], options)


def test_the_command_learns_logs_and_repeats_itself_from_the_cache(cli, rendered_set, tmp_path):
    command = ["train", "patch", rendered_set, "--cache", tmp_path / "cache", "--steps", 300]
    command += ["--locator-steps", 400, "--rendered", 10]
    first = cli(*command, "-o", tmp_path / "first", "--logs", tmp_path / "logs")
    assert first.code == 0 and "validation accuracy" in first.out and ": 0 of" in first.err
    detector = ballhawk.load(tmp_path / "first")
    assert evaluate({"": detector}, read_labels(rendered_set).frames)[0].ball.ranking.ap > 0.4
    assert "timm/resnet18" in detector.model.card["credits"]
    logs = EventAccumulator(str(tmp_path / "logs")).Reload()
    assert set(logs.Tags()["scalars"]) == {f"{a}/{b}" for a in ("loss", "accuracy") for b in ("training", "validation")}
    assert logs.Scalars("loss/training")[-1].value < logs.Scalars("loss/training")[0].value
    _, cached, _, total, *_ = cli(*command, "-o", tmp_path / "second").err.splitlines()[-1].split()
    assert cached == total and (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_written_patches_train_a_model_on_their_own(cli, rendered_set, tmp_path):
    quick = ["--cache", tmp_path / "cache", "--steps", 5, "--max-patches", 300, "--rendered", 0, "--locator-steps", 0]
    quick += ["--backbone", SMALL, "--patch-size", 40, "--growth", 2, "-o", tmp_path / "model"]
    assert cli("train", "patch", rendered_set, "--write-patches", tmp_path / "patches", *quick).code == 0
    count = len([*tmp_path.glob("patches/*/*.png")])
    assert (
        f"{count} of {count} bottlenecks came from the cache" in cli("train", "patch", tmp_path / "patches", *quick).err
    )
    assert cli("train", "patch", tmp_path / "patches", *quick, "--rendered", 3, "--locator-steps", 3).code == 0
    assert "locator" in ballhawk.load(tmp_path / "model").model.graphs
    assert ballhawk.load(tmp_path / "model").grid == replace(Options(), patch_size=40, growth=2).grid


def test_int8_is_smaller_and_agrees(dataset, options):
    models = [train(dataset, replace(options, int8=int8)) for int8 in (False, True)]
    assert len(models[1].graphs["features"]) < len(models[0].graphs["features"]) / 2
    exact, rounded = (PatchClassifier(model).classify(dataset.patches.images[::5]) > 0.5 for model in models)
    assert (exact == rounded).mean() > 0.9 and (rounded == dataset.patches.is_ball[::5]).mean() > 0.8


@pytest.mark.parametrize(
    ("name", "side", "learning"), [("alexnet", 227, [4096, 2]), ("inception_v3.tv_in1k", 299, [2])]
)
def test_the_papers_backbones_retrain_their_last_layers(name, side, learning, options, tmp_path):
    weights = tmp_path / "random.pt" if name == "alexnet" else None
    if weights:
        torch.save(AlexNet().state_dict(), weights)
    backbone = load_backbone(name, weights, None, 50)
    assert backbone.input_size == side and not backbone.convolutions
    assert [layer.out_features for layer in backbone.dense if isinstance(layer, torch.nn.Linear)] == learning
    few = Dataset(Patches(NOISE, np.arange(6) < 2, list("abcdef")), np.zeros(6, bool), {}, [])
    model = train(few, replace(options, backbone=name, weights=weights, steps=20 if weights is None else 2))
    probabilities = PatchDetector(model).classifier.classify(NOISE[:2])
    assert (probabilities >= 0).all() and probabilities[0] != probabilities[1]


def test_grad_cam_equals_autograd(dataset, options, monkeypatch):
    backbone = load_backbone(options.backbone, None, None, 50)
    monkeypatch.setattr("ballhawk.training.patch.pipeline.load_backbone", lambda *_: backbone)
    classifier = PatchClassifier(train(dataset, options))
    patches = dataset.patches.images[dataset.patches.is_ball]
    patch = patches[classifier.classify(patches).argmax()]
    maps = torch.tensor(classifier.maps(patch[None]), requires_grad=True)
    backbone.dense(maps).diff().sum().backward()
    expected = (maps.grad.sum((2, 3), keepdim=True) * maps).sum((0, 1)).relu().detach()
    assert expected.max() > 0
    np.testing.assert_allclose(classifier.grad_cam(patch), expected, atol=1e-2)


def test_the_cache_is_keyed_by_content_and_weights(tmp_path):
    safetensors.torch.save_file(timm.create_model(SMALL).state_dict(), tmp_path / "other")
    pretrained, other = (load_backbone(SMALL, weights, 32, 50) for weights in (None, tmp_path / "other"))
    first, again, changed = (Bottlenecks(backbone, tmp_path) for backbone in (pretrained, pretrained, other))
    assert torch.equal(first(NOISE[:4]), again(NOISE[::-1].copy()).flip(0)[:4])
    assert not torch.equal(changed(NOISE[:4]), first(NOISE[:4]))
    assert (first.computed, again.computed, changed.computed) == (4, 2, 4)
    remember(tmp_path, b"key", lambda: {"noise": NOISE})
    for file in tmp_path.glob("*.s*"):
        file.write_bytes(b"damaged" * 99)
    for use in lambda: first(NOISE), lambda: remember(tmp_path, b"key", dict):
        with pytest.raises(InputError, match="delete it"):
            use()


def test_weights_that_do_not_fit_are_an_error(tmp_path):
    state = timm.create_model(SMALL).state_dict()
    torch.save({key: state[key] for key in list(state)[:-9]}, tmp_path / "partial")
    (tmp_path / "empty").touch()
    for name, cause in {"partial": "does not hold", "empty": "is not a safetensors", "absent": "No such"}.items():
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            load_backbone(SMALL, tmp_path / name, None, 50)
    with pytest.raises(BallhawkError, match="no backbone"):
        load_backbone("resnet19", None, None, 50)


def test_an_unreachable_hub_is_an_error_and_not_a_random_start(rendered_set, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = ["-m", "ballhawk", "train", "patch", rendered_set, "-o", tmp_path / "model"]
    run = subprocess.run([sys.executable, *command], env=offline, capture_output=True, text=True)
    assert run.returncode == 1 and run.stderr.endswith("give --weights FILE\n") and not (tmp_path / "model").exists()


def test_the_hub_gets_no_telemetry_and_no_wait_that_overflows():
    script = (
        "import contextlib, ballhawk; from ballhawk.training.patch.backbones import load_backbone\n"
        "with contextlib.suppress(ballhawk.BallhawkError): load_backbone('none', None, None, 50)\n"
        "from huggingface_hub import constants as c; print(c.HF_HUB_DISABLE_TELEMETRY, c.HF_HUB_ETAG_TIMEOUT)"
    )
    environment = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "True 86400\n"
