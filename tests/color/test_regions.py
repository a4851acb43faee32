import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk.color import Color, Region, RegionFinder, find_regions, threshold_table
from ballhawk.color.pixels import bgr_to_yuv

ANY = (0, 255)
GRAYS = threshold_table([Color(f"gray {level}", ((7 * level, 7 * level), ANY, ANY)) for level in range(1, 33)])


def components(labels, names):
    """OpenCV's regions of a picture of colour numbers, in which 0 is none."""
    regions = []
    for number, name in enumerate(names, 1):
        _, _, stats, centers = cv2.connectedComponentsWithStats((labels == number).astype(np.uint8), connectivity=4)
        for (*box, area), (x, y) in zip(stats[1:].tolist(), centers[1:] + 0.5, strict=True):
            regions.append(Region(name, area, x, y, *box))
    return regions


def assert_same(found, expected):
    def whole(regions):
        return sorted(
            (*each[:2], round(2 * each.x * each.area), round(2 * each.y * each.area), *each[4:]) for each in regions
        )

    assert whole(found) == whole(expected)


def gray(labels):
    return np.dstack([7 * labels] * 3).astype(np.uint8)


@given(st.integers(1, 40), st.integers(1, 70), st.integers(1, 32), st.floats(0, 1), st.integers(0, 999))
def test_regions_equal_opencvs_and_come_sorted(height, width, colors, fill, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(1, colors + 1, (height, width)) * (rng.random((height, width)) < fill)
    found = find_regions(gray(labels), GRAYS)
    assert_same(found, components(labels, GRAYS.names))
    assert found == sorted(found, key=lambda region: (GRAYS.index(region.color), -region.area))


@given(st.sampled_from(["yuyv", "uyvy", "nv12", "bgr8"]), st.integers(1, 12), st.integers(1, 50), st.integers(0, 999))
def test_any_thresholds_on_each_encodings_own_bytes(encoding, half_height, half_width, seed):
    rng = np.random.default_rng(seed)
    bounds = np.stack([rng.integers(0, 128, (3, 3)), rng.integers(128, 256, (3, 3))], -1)
    table = threshold_table([Color(name, box.tolist()) for name, box in zip("abc", bounds, strict=True)])
    y = rng.integers(256, size=(2 * half_height, 2 * half_width), dtype=np.uint8)
    uv = rng.integers(256, size=(half_height, half_width, 2), dtype=np.uint8)
    yuv, chroma = np.dstack([y, uv.repeat(2, 0).repeat(2, 1)]), uv.reshape(half_height, -1)
    frame = {
        "yuyv": np.dstack([y, chroma.repeat(2, 0)]),
        "uyvy": np.dstack([chroma.repeat(2, 0), y]),
        "nv12": np.r_[y, chroma],
        "bgr8": yuv,
    }[encoding]
    values = (bgr_to_yuv(frame) if encoding == "bgr8" else yuv)[:, :, None]
    inside = ((values >= bounds[..., 0]) & (values <= bounds[..., 1])).all(3)
    assert_same(find_regions(frame, table, encoding), components((inside.argmax(2) + 1) * inside.any(2), "abc"))


@pytest.mark.parametrize("pattern", ["chessboard", "comb", "solid"])
def test_worst_patterns_lose_no_region(pattern):
    y, x = np.indices((120, 322))
    labels = {"chessboard": 1 + (x + y) % 2, "comb": (x % 2 == 0) | (y == 119), "solid": x >= 0}[pattern]
    assert_same(find_regions(gray(labels), GRAYS), components(labels, GRAYS.names[:2]))


def test_dense_neighbours_of_one_colour_merge():
    labels = np.zeros((40, 60), int)
    labels[10:20, 10:21] = labels[30:32, 50:52] = 1
    labels[10:20, 15] = 2
    labels[0, 0] = 1
    apart = RegionFinder(GRAYS, ["gray 1"], {"gray 1": 0.95}).find(gray(labels))
    assert [region.area for region in apart] == [50, 50, 4, 1]
    assert RegionFinder(GRAYS, merge={"GRAY 1": 0.9}).find(gray(labels), min_area=2) == [
        Region("gray 1", 100, 15.5, 15, 10, 10, 11, 10),
        Region("gray 1", 4, 51, 31, 50, 30, 2, 2),
        Region("gray 2", 10, 15.5, 15, 15, 10, 1, 10),
    ]
