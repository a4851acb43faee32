import json
import shutil
from itertools import islice

import cv2
import numpy as np
import pytest

from ballhawk.color import BALL, FIELD
from ballhawk.core import InputError
from ballhawk.detectors.patch.regions import default_colors
from ballhawk.labels import Box, LabelledFrame, read_labels
from ballhawk.training.patch.cutting import cut_frame, overlaps
from ballhawk.training.patch.dataset import gather, learn_colors, split
from ballhawk.training.patch.folders import Patches, read_patches, write_patches
from ballhawk.training.patch.head import batches, class_weights
from ballhawk.training.patch.options import Options


@pytest.fixture(scope="module")
def patches(rendered_set):
    return gather([read_labels(rendered_set)], [], Options(max_patches=400)).patches


def test_overlap_is_a_share_of_the_smaller():
    squares = np.array([[100, 100, 50], [125, 100, 50], [300, 300, 50]])
    assert overlaps(squares, [Box(115, 115, 20, 20)]) == pytest.approx([1, 0.5, 0], abs=0.03)
    assert overlaps(squares[:1], [Box(50, 50, 150, 150)]) == pytest.approx([1], abs=0.1)


def test_the_whole_grid_is_cut_and_labelled(tmp_path):
    bgr = cv2.circle(np.zeros((480, 640, 3), np.uint8), (150, 125), 15, (255, 255, 255), -1)
    cut = cut_frame(LabelledFrame(tmp_path, "a.png", None, (Box(135, 110, 30, 30),)), bgr, Options(extra=0))
    assert len(cut) == 130 and cut.is_ball.sum() == 2
    assert np.array_equal(cut.is_ball, cut.images.any(axis=(1, 2, 3)))


@pytest.mark.parametrize("seed", range(8))
def test_validation_holds_whole_recordings_and_a_ball(seed):
    names = [f"take{take}--{frame}--{n}" for take in range(10) for frame in range(4) for n in range(3)]
    takes = np.arange(120) // 12
    is_ball = (takes < 4) & (np.arange(120) % 3 == 0)
    held = split(Patches(np.empty(120), is_ball, names), 0.2, seed)
    assert held.sum() == 24 and not set(takes[held]) & set(takes[~held])
    assert is_ball[held].any() and is_ball[~held].any()


def test_frames_of_validation_patches_teach_nothing_else(rendered_set):
    dataset = gather([read_labels(rendered_set)], [], Options(max_patches=400, validation=0.5))
    assert len({frame.recording for frame in dataset.learned_frames().values()}) == 1


@pytest.mark.parametrize(
    ("imbalance", "share", "others"),
    [("class-weights", 0.05, 1900), ("balanced", 0.5, 1900), ("undersample", 0.5, 100), ("oversample", 0.5, 1900)],
)
def test_imbalance_strategies(imbalance, share, others):
    is_ball = np.arange(2000) < 100
    drawn = np.array([*islice(batches(is_ball, imbalance, np.random.default_rng(0)), 60)])
    assert drawn.shape == (60, 128) and is_ball[drawn].mean() == pytest.approx(share, abs=0.01)
    assert len(set(drawn[~is_ball[drawn]])) == others
    assert (is_ball[drawn].sum(axis=1) == 64).all() == (imbalance == "balanced")
    weights = class_weights(is_ball, imbalance)
    assert weights[1] / weights[0] == pytest.approx(19) if imbalance == "class-weights" else weights is None


def test_colours_are_learned_from_labels(tmp_path):
    bgr = cv2.circle(np.full((120, 160, 3), (170, 70, 20), np.uint8), (80, 60), 20, (40, 220, 240), -1)
    cv2.imwrite(str(tmp_path / "a.png"), bgr)
    learned = learn_colors([LabelledFrame(tmp_path, "a.png", None, (Box(60, 40, 40, 40),))])
    for colors, expected in (default_colors(), 0), (learned, 1):
        assert colors.mask(bgr, BALL)[60, 80] == colors.mask(bgr, FIELD)[5, 5] == expected


def test_folders_round_trip_and_a_moved_file_changes_its_label(patches, tmp_path):
    write_patches(tmp_path / "ä b", patches)
    (tmp_path / "ä b/ball/Thumbs.db").write_bytes(b"x")
    order, again = np.argsort(patches.names), read_patches(tmp_path / "ä b", 50)
    assert np.array_equal(again.images, patches.images[order]) and np.array_equal(again.is_ball, patches.is_ball[order])
    shutil.move(next((tmp_path / "ä b/ball").glob("*.png")), tmp_path / "ä b/noball")
    (tmp_path / "ä b/ball").rename(tmp_path / "ä b/Ball")
    assert read_patches(tmp_path / "ä b", 32).is_ball.sum() == patches.is_ball.sum() - 1
    with pytest.raises(InputError, match="new or empty"):
        write_patches(tmp_path / "ä b", patches)


def refused(cli, tmp_path, *arguments):
    result = cli("train", "patch", *arguments, "-o", tmp_path / "model")
    assert result.code == 1 and not (tmp_path / "model").exists()
    return result.err.splitlines()[-1]


def test_labels_with_no_ball_are_refused(cli, rendered_set, tmp_path):
    labels = shutil.copytree(rendered_set, tmp_path / "set") / "annotations.json"
    labels.write_text(json.dumps(json.loads(labels.read_text()) | {"annotations": []}))
    assert "no ball is labelled" in refused(cli, tmp_path, labels)


@pytest.mark.parametrize(("kept", "cause"), [("ball", "every patch shows a ball"), ("noball", "no patch shows a ball")])
def test_patches_of_one_class_are_refused(cli, patches, tmp_path, kept, cause):
    write_patches(tmp_path / "one", Patches(patches.images[:9], np.full(9, kept == "ball"), patches.names[:9]))
    assert f"one: {cause}" in refused(cli, tmp_path, tmp_path / "one")


def test_a_damaged_patch_is_named(cli, patches, tmp_path):
    write_patches(tmp_path / "patches", patches)
    (tmp_path / "patches/ball/cut.png").write_bytes(b"\x89PNG")
    assert "cut.png" in refused(cli, tmp_path, tmp_path / "patches")


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--imbalance", "smote", "imbalance must be one of"),
        ("--stride", 60, "the stride must be"),
        ("--growth", "nan", "the growth must be"),
        ("--steps", 0, "steps must be between"),
        ("--patch-size", 256, "would pass 4 GiB"),
    ],
)
def test_bad_options_are_refused(cli, rendered_set, tmp_path, option, value, cause):
    assert cause in refused(cli, tmp_path, rendered_set, option, value)
