import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk.core import FrameError
from ballhawk.sources import check_frame, frame_size, to_bgr
from ballhawk.sources.encodings import ENCODINGS, from_bgr


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name != "mono8"])
def test_colours_survive_each_encoding(encoding):
    bgr = np.full((12, 16, 3), (30, 120, 220), np.uint8)
    frame = from_bgr(bgr, encoding)
    assert frame_size(*check_frame(frame, encoding)) == (16, 12)
    assert cv2.absdiff(to_bgr(frame, encoding), bgr).max() <= 2


def test_byte_order_is_that_of_the_cameras():
    red = np.full((2, 2, 3), (0, 0, 255), np.uint8)
    y, u, v = 81, 90, 240  # BT.601, video range
    layouts = {
        "yuv422_yuy2": [[y, u, y, v]] * 2,
        "yuv422": [[u, y, v, y]] * 2,
        "NV12": [[y, y], [y, y], [u, v]],
        "rgba8": [[[255, 0, 0, 9]] * 2] * 2,
    }
    for encoding, values in layouts.items():
        assert cv2.absdiff(to_bgr(np.array(values, np.uint8), encoding), red).max() <= 1
    assert to_bgr(np.tile(np.array([[255, 0], [0, 0]], np.uint8), (4, 4)), "bayer_rggb8")[3, 3].tolist() == [0, 0, 255]


def test_strided_and_read_only_arrays_are_frames():
    wide = np.random.default_rng(0).integers(0, 255, (8, 20, 3), np.uint8)
    wide.flags.writeable = False
    assert np.array_equal(to_bgr(wide[::2, 2:10], "rgb8"), wide[::2, 2:10, ::-1])


@pytest.mark.parametrize(
    ("frame", "encoding", "expected"),
    [
        (np.zeros((4, 4, 3)), "bgr8", "uint8"),
        (None, "bgr8", "NoneType"),
        (np.zeros((0, 4, 3), np.uint8), "bgr8", "non-empty"),
        (np.zeros((4, 4), np.uint8), "bgr8", r"\(height, width, 3\)"),
        (np.zeros((4, 3, 2), np.uint8), "yuyv", "even width"),
        (np.zeros((4, 4), np.uint8), "16UC1", "expected one of bgr8"),
        (np.broadcast_to(np.uint8(0), (7000, 7000, 3)), "bgr8", "40 million pixels"),
    ],
)
def test_a_wrong_array_is_told_what_is_expected(frame, encoding, expected):
    with pytest.raises(FrameError, match=expected):
        to_bgr(frame, encoding)


@given(st.lists(st.integers(0, 6), max_size=4), st.sampled_from(ENCODINGS))
def test_any_shape_converts_or_is_refused(shape, encoding):
    try:
        width, height = frame_size(*check_frame(np.zeros(shape, np.uint8), encoding))
    except FrameError:
        return
    assert to_bgr(np.zeros(shape, np.uint8), encoding).shape == (height, width, 3)
