import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

import ballhawk
from ballhawk.color import read_colors

ORANGE, PINK, GREEN = (20, 95, 225), (200, 60, 235), (50, 130, 45)


def scene(color, x, y, radius):
    """A noisy field with a line, under a grey hall."""
    frame = np.full((240, 320, 3), GREEN, np.uint8)
    frame[:50], frame[70:74] = 90, 235
    cv2.circle(frame, (x, y), radius, color, -1)
    return cv2.add(frame, np.random.default_rng(x).integers(12, size=frame.shape, dtype=np.uint8))


def labelled(folder, color):
    """Five frames in `folder`/log, and their labels in `folder`."""
    (folder / "log").mkdir(parents=True)
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "ball"}]}
    for number in range(1, 6):
        x, y, radius = 50 * number, 100 + 15 * number, 6 + 3 * number
        cv2.imwrite(str(folder / f"log/{number}.png"), scene(color, x, y, radius))
        coco["images"].append({"id": number, "file_name": f"log/{number}.png", "width": 320, "height": 240})
        box = [x - radius, y - radius, 2 * radius + 1, 2 * radius + 1]
        coco["annotations"].append({"id": number, "image_id": number, "category_id": 1, "bbox": box})
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


def assert_finds_only(model, color, other):
    detector = ballhawk.load(model)
    (ball,) = detector.detect(scene(color, 200, 150, 14))
    assert ball[:3] == pytest.approx((200.5, 150.5, 14), abs=1.5) and not detector.detect(scene(other, 200, 150, 14))


@pytest.fixture
def pink(tmp_path):
    return labelled(tmp_path / "balle rosée", PINK)


@pytest.mark.parametrize(("method", "name"), [("blobs", "model"), ("blobs", "colors.TXT"), ("pcr", "model")])
def test_labels_teach_any_colour(cli, pink, tmp_path, method, name):
    result = cli("train", method, pink, "-o", tmp_path / name)
    assert result.code == 0 and "finds 5 of 5 balls, with 0 false alarms" in result.out
    assert_finds_only(tmp_path / name, PINK, ORANGE)


def test_a_colour_file_teaches_pcr_from_a_recording(cli, pink, tmp_path):
    cli("train", "blobs", pink, "-o", tmp_path / "colors.txt")
    assert [color.name for color in read_colors(tmp_path / "colors.txt")] == ["ball", "field"]
    (pink / "annotations.json").unlink()
    assert cli("train", "pcr", pink, "-m", tmp_path / "colors.txt", "-o", tmp_path / "model").code == 0
    assert_finds_only(tmp_path / "model", PINK, ORANGE)


def test_a_video_of_an_orange_ball_needs_no_labels_and_no_torch(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "in.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (320, 240))
    for step in range(12):
        video.write(scene(ORANGE, 40 + 20 * step, 120 + 5 * step, 10 + step))
    video.release()
    script = "import sys; sys.modules['torch'] = None; from ballhawk.cli.app import main; main(sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, "train", "pcr", "in.avi", "-o", "model"], cwd=tmp_path, check=True)
    assert_finds_only(tmp_path / "model", ORANGE, PINK)
    assert ballhawk.load(tmp_path / "model").model.card["data"] == ["12 frames model-labelled by blobs"]


def test_the_same_seed_gives_the_same_file(cli, pink, tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        cli("train", "pcr", pink, "--seed", seed, "-o", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_a_recording_with_no_orange_ball_says_what_to_do(cli, pink, tmp_path):
    recording = shutil.copytree(pink / "log", tmp_path / "recording")
    result = cli("train", "pcr", recording, "-o", tmp_path / "model")
    assert result.code == 1 and "recording: no whole ball" in result.err and "ballhawk label" in result.err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("method", ["blobs", "pcr"])
def test_labels_with_no_ball_are_named(cli, pink, tmp_path, method):
    coco = json.loads((pink / "annotations.json").read_text())
    (pink / "annotations.json").write_text(json.dumps(coco | {"annotations": []}))
    result = cli("train", method, pink, "-o", tmp_path / "model")
    assert result.code == 1 and pink.name in result.err and "no labelled ball" in result.err


@pytest.mark.parametrize("method", ["blobs", "pcr"])
@pytest.mark.parametrize("name", ["annotations.json", "log/1.png", "tuned.txt"])
def test_only_a_model_is_overwritten(cli, pink, method, name):
    (pink / "tuned.txt").write_text("[Colors]\n")
    before = (pink / name).read_bytes()
    assert cli("train", method, pink, "-o", pink / name).code == 1 and (pink / name).read_bytes() == before


def test_the_teacher_must_have_colours(cli, pink, tmp_path):
    cli("train", "pcr", pink, "-o", tmp_path / "teacher")
    result = cli("train", "pcr", pink, "-m", tmp_path / "teacher", "-o", tmp_path / "model")
    assert result.code == 1 and "teacher: is a pcr model" in result.err


def test_a_patterned_ball_gets_a_warning(cli, rendered_set, tmp_path):
    assert "colour alone finds this ball poorly" in cli("train", "blobs", rendered_set, "-o", tmp_path / "model").err
