import cv2
import numpy as np
import pytest

from ballhawk.color import (
    BALL,
    CORE,
    FIELD,
    Color,
    ColorTable,
    field_outline,
    learn_table,
    outline_top,
    sample_frames,
    threshold_table,
)
from ballhawk.color.pixels import bgr_to_yuv
from ballhawk.core import BallhawkError, Model
from ballhawk.labels import Box
from ballhawk.sources.encodings import ENCODINGS, from_bgr, to_bgr

ORANGE, GREEN, WHITE, BLUE, YELLOW = (20, 110, 240), (50, 140, 40), (235, 235, 235), (200, 60, 20), (20, 220, 230)


@pytest.fixture(scope="module")
def table():
    return learn_table([ORANGE], [GREEN], [WHITE, YELLOW], core=0.5)


def names(table, bgr):
    bits = table.classify(bgr_to_yuv(np.array(bgr)))
    return [name for bit, name in enumerate(table.names) if bits >> bit & 1]


def test_one_pixel_of_each_colour_is_enough(table):
    assert names(table, ORANGE) == [BALL, CORE] and names(table, GREEN) == [FIELD]
    assert BALL in names(table, np.multiply(ORANGE, 0.75)) and names(table, np.multiply(GREEN, 0.7)) == [FIELD]
    assert names(table, WHITE) == names(table, BLUE) == names(table, YELLOW) == []


def test_the_field_is_whatever_surrounds_the_balls():
    frame = np.full((120, 160, 3), BLUE, np.uint8)
    frame[:30] = GREEN
    cv2.circle(frame, (80, 80), 10, YELLOW, -1)
    table = learn_table(*sample_frames([(frame, [Box(70, 70, 21, 21)])]))
    assert [names(table, color) for color in (YELLOW, BLUE, GREEN)] == [[BALL], [FIELD], []]


def test_nothing_to_learn_from():
    with pytest.raises(BallhawkError, match="no labelled ball"):
        sample_frames([(np.zeros((9, 9, 3), np.uint8), [])])
    with pytest.raises(BallhawkError, match="no ball pixels"):
        learn_table([], [GREEN])


@pytest.mark.parametrize("step", [1, 3, 4])
@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name != "mono8"])
def test_flags_in_every_encoding(table, encoding, step):
    which = np.random.default_rng(0).integers(3, size=(7, 11)).repeat(2, 0).repeat(2, 1)
    frame = from_bgr(np.array([WHITE, ORANGE, GREEN], np.uint8)[which], encoding)
    np.testing.assert_array_equal(table.flags(frame, (BALL, FIELD), encoding, step=step), which[::step, ::step])


def test_learned_colours_are_the_same_in_yuv_as_after_conversion(table):
    yuyv = from_bgr(np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8).repeat(2, 1), "yuyv")
    raw, converted = ColorTable(table.names, table.bins, table.cells, raw_yuv=True), to_bgr(yuyv, "yuyv")
    wrong, wrong_if_raw = (
        (each.mask(yuyv, BALL, "yuyv") != table.mask(converted, BALL)).mean() for each in (table, raw)
    )
    assert wrong < 0.01 < wrong_if_raw


@pytest.mark.parametrize("raw", [False, True])
def test_a_model_file_keeps_the_table(table, raw, tmp_path):
    table = threshold_table([Color("red", ((0, 200), (0, 120), (170, 255)))]) if raw else table
    table.store(Model("blobs", 0.5)).save(tmp_path / "model")
    again = ColorTable.from_model(Model.read(tmp_path / "model"))
    np.testing.assert_array_equal(again.lookup(again.names, "yuyv"), table.lookup(table.names, "yuyv"))


def test_arrays_that_would_index_out_of_bounds_are_refused(table):
    with pytest.raises(ValueError, match="do not fit"):
        ColorTable(table.names, table.bins, table.cells[:10])
    with pytest.raises(BallhawkError, match="no colour 'pink', only 'ball'"):
        table.index("pink")


def test_outline_spans_a_robot_and_leaves_out_green_beside_the_field():
    y, x = np.indices((120, 160))
    mask = (y > 40 + x / 8).astype(np.uint8)
    mask[20:100, 70:95] = 0
    mask[5:12, 20:40] = 1
    columns = np.array([40.0, 330, 600])
    np.testing.assert_allclose(outline_top(field_outline(mask, step=4), columns), 160 + columns / 8, atol=8)


@pytest.mark.parametrize("shape", [(1, 1), (60, 80)])
def test_no_field_no_outline(shape):
    outline = field_outline(np.zeros(shape, np.uint8))
    assert outline.shape == (0, 2) and outline_top(outline, 3.0) == np.inf
