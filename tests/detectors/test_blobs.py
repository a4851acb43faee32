import json

import cv2
import numpy as np
import pytest

import ballhawk
from ballhawk.core import InputError
from ballhawk.sources.encodings import from_bgr

ORANGE, BLUE, GREEN = (20, 95, 225), (220, 70, 20), (50, 130, 45)
BOUNDS = {ORANGE: "(60:200,40:110,170:255)", BLUE: "(30:150,180:255,50:120)", GREEN: "(50:150,80:120,70:115)"}


def colors_file(folder, merge=0, **colors):
    lines = ["[Colors]", *(f"(0,0,0) {merge} 1 {name}" for name in colors), "[Thresholds]"]
    (folder / "colors.txt").write_text("\n".join([*lines, *map(BOUNDS.get, colors.values())]))
    return folder / "colors.txt"


@pytest.fixture
def frame():
    frame = np.full((240, 320, 3), GREEN, np.uint8)
    return cv2.circle(cv2.circle(frame, (100, 150), 20, ORANGE, -1), (250, 100), 15, BLUE, -1)


@pytest.mark.parametrize("encoding", ["bgr8", "yuyv", "uyvy"])
@pytest.mark.parametrize(
    "colors",
    [{"Team": BLUE, "BALL": ORANGE, "Field": GREEN}, {"Team": BLUE, "Dark_Orange": ORANGE}, {"Thing": ORANGE}],
)
def test_colour_file_names_its_ball(tmp_path, frame, colors, encoding):
    (ball,) = ballhawk.load(colors_file(tmp_path, **colors)).detect(from_bgr(frame, encoding), encoding)
    assert ball[:3] == pytest.approx((100.5, 150.5, 20), abs=0.7)


def test_ball_colour_can_be_chosen(cli, tmp_path, frame):
    path = colors_file(tmp_path, Red=ORANGE, Blue=BLUE)
    cv2.imwrite(str(tmp_path / "in.png"), frame)
    refused = cli("detect", tmp_path / "in.png", "-m", path)
    assert refused.code == 1 and "--ball-color from 'Red', 'Blue'" in refused.err
    chosen = cli("detect", tmp_path / "in.png", "-m", path, "--ball-color", "blue", "--json")
    assert json.loads(chosen.out)["balls"][0]["x"] == 250.5
    with pytest.raises(InputError, match=r"colors\.txt: there is no colour 'pink'"):
        ballhawk.load(path, ball_color="pink")


def test_malformed_file_on_the_command_line(cli, tmp_path, frame):
    cv2.imwrite(str(tmp_path / "in.png"), frame)
    (tmp_path / "colors.txt").write_text("[Colors]\n(1,2,3) 0 Ball\n[Thresholds]\n(1:2,3)\n")
    result = cli("detect", tmp_path / "in.png", "-m", tmp_path / "colors.txt")
    assert result.code == 1 and "colors.txt: line 4" in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize(("merge", "regions"), [(0, 2), (0.6, 1)])
def test_the_files_density_joins_a_split_ball(tmp_path, frame, merge, regions):
    frame[:, 100] = 255
    assert len(ballhawk.load(colors_file(tmp_path, merge, Ball=ORANGE)).regions(frame)) == regions


def test_a_files_field_counts_only_in_frames_that_show_it(tmp_path):
    detector = ballhawk.load(colors_file(tmp_path, Ball=ORANGE, Field=GREEN))
    frame = cv2.circle(np.full((240, 320, 3), 100, np.uint8), (100, 50), 15, ORANGE, -1)
    assert len(detector.detect(frame)) == 1
    frame[120:] = GREEN
    assert detector.detect(frame) == []


@pytest.mark.parametrize("size", [(64, 48), (320, 240), (1280, 720)])
def test_with_no_field_to_go_by_noise_and_solid_colour_are_still_no_ball(tmp_path, size):
    detector, rng = ballhawk.load(colors_file(tmp_path, 0.6, Ball=ORANGE)), np.random.default_rng(0)
    assert detector.detect(np.full((*size[::-1], 3), ORANGE, np.uint8)) == []
    for encoding, channels in [("bgr8", 3), ("yuyv", 2)] * 5:
        assert detector.detect(rng.integers(256, size=(*size[::-1], channels), dtype=np.uint8), encoding) == []


def test_preset_finds_orange_but_not_a_yellow_goal(frame):
    cv2.circle(frame, (200, 190), 25, (20, 215, 235), -1)
    assert [ball[:2] for ball in ballhawk.load("orange").detect(frame)] == [(100.5, 150.5)]
