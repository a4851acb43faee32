import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk.core import Frame
from ballhawk.detectors import from_model
from ballhawk.detectors.blobs import preset
from ballhawk.training.pcr import train_pcr
from ballhawk.training.pcr.forms import GRID, Published

ORANGE, GREEN = (20, 95, 225), (50, 130, 45)
COMPONENTS = 300


def pitch(x, y, radius=20):
    rows, columns = np.ogrid[0.5:240, 0.5:320]
    return np.array([GREEN, ORANGE], np.uint8)[(np.hypot(columns - x, rows - y) <= radius).astype(int)]


def with_samples(image):
    """The frame whose cells of the published grid are orange where `image` is true."""
    return np.array([GREEN, ORANGE], np.uint8)[image.reshape(GRID[::-1]).astype(int)].repeat(4, 0).repeat(4, 1)


@pytest.fixture(scope="module")
def recording():
    places = np.random.default_rng(0).uniform(40, 200, (10, 2))
    return [Frame(pitch(x, y), "bgr8", "drawn", index, None) for index, (x, y) in enumerate(places)]


@pytest.fixture(scope="module")
def windows(recording):
    return train_pcr(recordings=recording, teacher=preset(), beyond_edge=True)


@pytest.fixture(scope="module")
def training(recording):
    """A published model, and the images and centres that it was fitted to."""
    seen, original = [], Published.training_set

    def recorded(*arguments):
        seen.append(original(*arguments))
        return seen[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Published, "training_set", recorded)
        return train_pcr(recordings=recording, teacher=preset(), published=True, components=COMPONENTS), *seen[0]


@pytest.fixture(scope="module")
def published(training):
    return from_model(training[0])


@pytest.fixture(scope="module")
def equations(training):
    """The paper's equations 1 to 9 as printed. The eigenvectors of equation 3 are the right singular vectors."""
    _, images, b = training
    o = images / images.sum(1, keepdims=True)  # 2
    v = np.linalg.svd(o - o.mean(0), full_matrices=False)[2][:COMPONENTS]  # 3
    o_r = np.c_[np.ones(len(o)), o @ v.T]  # 4
    w_r = np.linalg.inv(o_r.T @ o_r) @ o_r.T @ b  # 5 and 6

    def apply(image):
        i = image / image.sum()
        i_again = v.T @ (v @ i)  # 8
        cosine = i @ i_again / (np.linalg.norm(i_again) * np.linalg.norm(i))  # 9
        return i @ v.T @ w_r[1:] + w_r[0], cosine  # 1 and 7

    return apply


@given(st.floats(0, 320), st.floats(0, 240), st.floats(12, 60), st.floats(0, 0.03))
def test_fast_path_equals_the_papers_equations(published, equations, x, y, radius, noise):
    image = (pitch(x, y, radius)[2::4, 2::4] == ORANGE).all(2).ravel()
    image |= np.random.default_rng(0).random(image.shape) < noise
    position, cosine = equations(image)
    everything = from_model(published.model, threshold=0)
    (ball,) = everything.detect(with_samples(image))
    assert ball[:2] == pytest.approx(position * (320, 240), abs=0.02) and ball.score == pytest.approx(cosine, abs=1e-4)
    assert bool(published.detect(with_samples(image))) == (ball.score > 0.7)


def test_published_set_is_768_synthetic_images_that_span_the_frame_and_the_real_ones(training, recording):
    _, images, centers = training
    assert len(images) == 768 + len(recording) and len(np.unique(centers[:768], axis=0)) == 768
    assert centers.min(0).tolist() == [0, 0] and centers.max(0).tolist() == [1, 1]


def test_published_needs_three_samples_and_a_cosine_above_the_threshold(published):
    everything, image = from_model(published.model, threshold=0), np.zeros(GRID[::-1], bool)
    image[30, 40:42] = True
    assert everything.detect(with_samples(image)) == []
    image[31, 40] = True
    (ball,) = everything.detect(with_samples(image))
    everything.threshold = ball.score
    assert everything.detect(with_samples(image)) == [] and published.threshold == 0.7


def test_published_rejects_noise_and_solid_colour(published):
    rng = np.random.default_rng(0)
    for share in (0.002, 0.05, 0.3, 0.5, 0.7, 1):
        assert published.detect(with_samples(rng.random(GRID[::-1]) < share)) == []
    assert published.detect(rng.integers(256, size=(480, 640, 3), dtype=np.uint8)) == []


@pytest.mark.parametrize("center", [(0, 100), (320, 170), (150, 0), (90, 240), (3, 237)])
def test_both_forms_extrapolate_a_cut_off_centre(published, windows, center):
    frame = pitch(*center)
    visible = np.argwhere((frame == ORANGE).all(2)).mean(0)[::-1] + 0.5
    in_corner = center == (3, 237)  # a quarter of a disc says little about the whole
    for detector, share in (published, 0.7), (from_model(windows), 0.7 if in_corner else 0.3):
        assert math.dist(detector.detect(frame)[0][:2], center) < share * math.dist(visible, center)


def test_a_centre_leaves_the_frame_only_if_the_model_allows_it(windows):
    (beyond,) = from_model(windows).detect(pitch(-8, 100, 25))
    (within,) = from_model(replace(windows, settings=windows.settings | {"beyond_edge": False})).detect(
        pitch(-8, 100, 25)
    )
    assert beyond[:3] == pytest.approx((-8, 100, 25), abs=3) and within == beyond._replace(x=0.5)


def test_default_form_finds_the_small_ball_that_the_published_loses(published, windows):
    frame = pitch(130, 90, 4)
    assert published.detect(frame) == []
    assert from_model(windows).detect(frame)[0][:3] == pytest.approx((130, 90, 4), abs=0.7)


def test_explain_shows_the_published_cosine(cli, published, tmp_path):
    published.model.save(tmp_path / "model")
    cv2.imwrite(str(tmp_path / "in.png"), pitch(100, 100))
    result = cli("explain", tmp_path / "in.png", "-m", tmp_path / "model", "-o", tmp_path / "out.png")
    assert f"cosine {published.detect(pitch(100, 100))[0].score:.2f}" in result.out
    assert "Principal components" in result.out
