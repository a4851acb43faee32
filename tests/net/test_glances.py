import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk import Ball
from ballhawk.net import balls, glances
from ballhawk.net.design import Settings
from ballhawk.synthetic import Scene
from ballhawk.training.net.glancing import glance_examples
from ballhawk.training.net.spotter import SCENE_SIZE

SMALL = -1


def head(*peaks, shape=(30, 40)):
    """Return a ball head with (row, column, logit, log size) peaks."""
    cells = np.full((*shape, 4), (-9, 0, 0, 2), np.float32)
    for row, column, logit, log_size in peaks:
        cells[row, column] = logit, 0, 0, log_size
    return cells


@pytest.mark.parametrize(
    ("size", "side"), [((640, 480), 32), ((1280, 720), 39), ((544, 448), 29), ((320, 240), 0), ((30000, 24), 0)]
)
def test_a_glance_spans_two_cells_unless_the_picture_is_as_fine(size, side):
    assert glances.span(size) == side


def test_small_and_doubtful_peaks_come_first():
    sure, large, weak, weaker = (5, 5, 3, SMALL), (5, 20, 0.5, 1), (20, 10, -1.5, SMALL), (10, 30, -3, SMALL)
    corners = glances.corners_of(head(sure, large, weaker, weak), (640, 480), 32, 3)
    assert corners == [(152, 312), (472, 152), (72, 72)]


@given(st.integers(0, 2**32 - 1), st.integers(1, 24))
def test_there_are_always_enough_places_inside_the_frame(seed, count):
    cells = np.random.default_rng(seed).normal(0, 3, (30, 40, 4)).astype(np.float32) * (seed % 3)
    corners = glances.corners_of(cells, (1280, 960), 45, count)
    assert glances.strip(np.zeros((960, 1280, 3), np.uint8), corners, 45).shape == (32 * count, 32, 3)
    assert all(0 <= left <= 1280 - 45 and 0 <= top <= 960 - 45 for left, top in corners)


def test_each_glance_gives_its_best_small_ball_in_the_frames_pixels():
    cells = head((1, 2, 2, 0), (3, 3, 1, 0), (5, 1, -2, 0), (9, 1, 4, 1), shape=(12, 4))
    assert glances.candidates_of(cells, [(100, 50), (0, 0), (7, 7)], 64, -1) == [Ball(140, 74, 20, 2)]


def test_a_larger_picture_gets_more_glances():
    assert [Settings(glances=6).glance_count((4 * n, 3 * n)) for n in (80, 160, 200, 900)] == [0, 6, 10, 12]


def test_the_labels_of_a_sheet_of_glances_are_on_its_balls():
    far = [Ball(100, 60, 5, 1), Ball(300, 200, 7, 1)]
    image = np.full((*SCENE_SIZE[::-1], 3), (40, 160, 40), np.uint8)
    for x, y, radius, _ in far:
        cv2.circle(image, (x, y), radius, (0, 0, 255), cv2.FILLED)
    (sheet,) = glance_examples(np.random.default_rng(0), [(Scene(image, far), head(shape=(24, 32)))] * 5)
    named = [
        balls.decode_cell([0, *shape[0, :3]], cell, 32, (1, 1))
        for (cell, _), shape in zip(sheet.places, sheet.shapes, strict=True)
        if shape[1].any()
    ]
    count, _, stats, centres = cv2.connectedComponentsWithStats((sheet.pixels[..., 2] > 200).astype(np.uint8))
    assert 8 <= count - 1 <= 10  # two of the 50 glances have no room
    for centre, width in zip(centres[1:], stats[1:, cv2.CC_STAT_WIDTH], strict=True):
        assert any(math.dist(ball[:2], centre) < 1 and abs(2 * ball.radius - width) < 2 for ball in named)
    assert not sheet.heat[..., 1:].any()


def test_scenes_whose_balls_are_not_labelled_give_no_sheet():
    scene = Scene(np.zeros((*SCENE_SIZE[::-1], 3), np.uint8), [], covers=frozenset({"robot"}))
    assert glance_examples(np.random.default_rng(0), [(scene, head(shape=(24, 32)))]) == []
