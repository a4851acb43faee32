"""What the trainer encodes, the detector must decode."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk import Ball
from ballhawk.core import KINDS, OBJECT_KINDS
from ballhawk.detectors.runtime import open_session
from ballhawk.evaluation import match
from ballhawk.net import balls, objects, sampling
from ballhawk.net.architecture import SHAPE
from ballhawk.net.builder import Graph, Port
from ballhawk.synthetic import Renderer
from ballhawk.training.net.spotter import HEIGHT, SCENE_SIZE, WIDTH, examples_of
from ballhawk.training.net.verifier import Crop

ANGLES = st.floats(-math.pi, math.pi)


@pytest.fixture(scope="module")
def scenes():
    renderer = Renderer(cast=2)
    return [renderer.scene(np.random.default_rng(seed), SCENE_SIZE) for seed in range(30)]


def perfect(example):
    """Return the logits and the shapes of every kind that a faultless spotter gives."""
    logits = np.where(example.heat[0] > 0, 5, -9).astype(np.float32)
    shapes = np.zeros((logits[..., 0].size, len(KINDS), SHAPE), np.float32)
    taught = example.shapes[:, 1].any(1)
    shapes[tuple(example.places[taught].T)] = example.shapes[taught, 0]
    return logits, shapes


def within(x, y):
    return 0 < x < 2 * WIDTH and 0 < y < 2 * HEIGHT


def test_perfect_outputs_decode_to_the_balls(scenes):
    errors = []
    for scene in scenes:
        logits, shapes = perfect(examples_of(None, scene, 1)[0])
        cells = np.dstack([logits[..., 0], shapes[:, 0, :3].reshape(*logits.shape[:2], 3)])
        found = balls.best_distinct(balls.peaks_of(cells, (2, 2), 0, 1000), 1000)
        errors += [min(np.abs(np.subtract(f[:3], b[:3])).max() for f in found) for b in scene.balls if within(b.x, b.y)]
    assert len(errors) > 30 and np.mean(np.less(errors, 0.01)) > 0.95  # two far balls may share a cell


@pytest.mark.parametrize(
    ("weak", "logits"), [(0, [2, -0.5]), (2, [2, -0.5, -1.25, -1.5]), (9, [2, -0.5, -1.25, -1.5, -2])]
)
def test_the_best_weak_peaks_are_candidates_too(weak, logits):
    cells = np.full((4, 24, 4), (-9, 0, 0, 0), np.float32)
    cells[1, ::4, 0] = -2, 2, -1.25, -3, -0.5, -1.5
    assert [ball.score for ball in balls.peaks_of(cells, (2, 2), -1, 128, weak)] == logits


class GivenShapes:
    """Stands for a spotter whose `shapes` head is a table."""

    def __init__(self, shapes):
        self.graph, self._shapes = Graph(), shapes

    def numbers(self, _, cells):
        return self.graph("Gather", self._shapes.reshape(len(self._shapes), -1), cells)


def decoded(example):
    logits, shapes = perfect(example)
    network, size = GivenShapes(shapes[:, 1:]), np.array([2.0 * WIDTH, 2 * HEIGHT])
    rows = objects.add_decoder(network, "logits", OBJECT_KINDS, np.zeros(7), size, np.full(2, 2.0))
    graph = network.graph.serialise({"logits": Port(np.float32, "abcd")}, {"rows": (rows, Port(np.float32, "nm"))})
    return objects.things_of(open_session(graph).run(None, {"logits": logits[None, ..., 1:]})[0], OBJECT_KINDS)


def test_perfect_outputs_decode_to_the_objects(scenes):
    found = [decoded(examples_of(None, scene, 1)[0]) for scene in scenes]
    for kind in OBJECT_KINDS:
        truth = [[s._replace(ignored=s.ignored or not within(s.x, s.y)) for s in scene.shapes] for scene in scenes]
        tpr, fdr = match(truth, found, kind).rates(0.5)
        assert tpr > 0.8 and fdr < 0.05, kind
    for scene, things in zip(scenes, found, strict=True):
        for thing in (thing for thing in things if thing.arms):
            label = min((t for t in scene.objects if t.kind == thing.kind), key=lambda t: math.dist(t[1:3], thing[1:3]))
            assert math.dist(label[1:3], thing[1:3]) < 0.01 and same_directions(label.arms, thing.arms)


def same_directions(first, second):
    return len(first) == len(second) and all(max(math.cos(a - b) for b in second) > 1 - 1e-6 for a in first)


@given(ANGLES, st.floats(0.05, math.pi - 0.05), st.booleans())
def test_arms_survive_their_encoding(first, turn, mirrored):
    second = first + (-turn if mirrored else turn)
    for arms in ((first, second), (first, first + math.pi, second), (first, first + math.pi, second, second - math.pi)):
        assert same_directions(arms, objects.decode_arms(len(arms), objects.encode_arms(arms)))


def test_a_mirrored_example_has_mirrored_targets(scenes):
    class NoShift:
        def __getattr__(self, name):
            return getattr(np.random.default_rng(0), name)

        def integers(self, _, size):
            return np.zeros(size, int)

    for scene in scenes[:8]:
        plain, mirrored = examples_of(NoShift(), scene, 2)
        assert np.array_equal(plain.maps[0, :, ::-1, 0], mirrored.maps[0, ..., 0])
        assert np.abs(plain.heat[0, :, ::-1].astype(float) - mirrored.heat[0]).sum() < 1e-2


@given(st.integers(-300, 300), st.integers(-300, 300), st.integers(8, 700), st.sampled_from([48, 64]))
def test_crop_samples_whole_pixels(left, top, side, crop):
    image = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    rows, columns = (start + (2 * np.arange(crop) + 1) * side // (2 * crop) for start in (top, left))
    expected = np.pad(image, ((1, 1), (1, 1), (0, 0)))[np.ix_(np.clip(rows + 1, 0, 91), np.clip(columns + 1, 0, 121))]
    assert np.array_equal(sampling.crop(image, sampling.Window(left, top, side), crop), sampling.stretch(expected))


@given(st.floats(0, 640), st.floats(0, 480), st.floats(3, 60))
def test_decoding_in_a_window_undoes_encoding(x, y, radius):
    window = sampling.Window(100, 50, 64)
    outputs = balls.encode_in_window(Ball(x, y, radius, 1), window)
    assert balls.decode_in_window(*outputs, window) == pytest.approx((x, y, radius), abs=1e-6)


def test_far_balls_in_neighbouring_cells_are_both_candidates():
    cells = np.full((6, 6, 4), (-5, 0, 0, -1), np.float32)
    cells[2, 2, 0], cells[2, 3, 0] = 3, 2
    assert [(ball.x, ball.y) for ball in balls.peaks_of(cells, (1, 1), -1, 6)] == [(20, 20), (28, 20)]
    cells[2, 3, 1] = -1.3  # now it only points at its neighbour's ball
    assert len(balls.peaks_of(cells, (1, 1), -1, 6)) == 1


def test_a_turned_crop_has_its_target_turned():
    pixels = np.zeros((48, 48, 3), np.uint8)
    pixels[10:14, 28:32] = 255
    crop, places = Crop(pixels, np.array([1, 0.5, -1, 0, 1, 1, 1], np.float32)), set()
    for seed in range(100):
        shown, target = crop.example(np.random.default_rng(seed))
        place = np.argwhere(shown.max(2) > 127).mean(0)[::-1] + 0.5
        assert place == pytest.approx(24 + 12 * target[1:3])
        places.add(tuple(place))
    assert len(places) == 4 and crop.pixels is pixels and pixels.sum() == 255 * 48
