import cv2
import numpy as np
import pytest

from ballhawk import Ball
from ballhawk.core import KINDS, Thing
from ballhawk.synthetic import Photo, Renderer, collage, optics

ROBOT = Thing("robot", 130, 300, (100, 180, 60, 120), 1)
POST = Thing("goalpost", 500, 100, (484, 84, 32, 32), 1)


def photo(**more):
    """A red ball and a blue robot on green."""
    image = np.full((480, 640, 3), (40, 160, 40), np.uint8)
    image[180:300, 100:160] = 255, 0, 0
    cv2.circle(image, (220, 260), 14, (0, 0, 255), cv2.FILLED)
    return Photo(lambda: image, [Ball(220.5, 260.5, 14, 1)], things=[ROBOT, POST], **more)


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(optics, "expose", lambda _, image: image)
    monkeypatch.setattr(optics, "blur", lambda _, image: (image, 0))


@pytest.mark.parametrize("kind", ["ball", "robot"])
def test_every_label_is_on_its_thing_and_every_thing_has_one(plain, kind):
    count = 0
    for seed in range(20):
        scene = collage.collage(np.random.default_rng(seed), (528, 400), [photo(covers=frozenset(KINDS))], kind)
        red, blue = (scene.image[..., channel] > 200 for channel in (2, 0))
        assert all(red[int(ball.y), int(ball.x)] for ball in scene.balls)
        for left, top, width, height in (map(int, thing.box) for thing in scene.objects):
            assert blue[top : top + height, left : left + width].mean() > 0.5
        for shape in scene.shapes:
            left, top, width, height = shape[:4]
            slack = 0.3 * max(width, height) * (shape.kind == "robot") + 2
            rows, columns = (
                slice(max(int(a - slack), 0), int(a + b + slack)) for a, b in ((top, height), (left, width))
            )
            (red if shape.kind == "ball" else blue)[rows, columns] = False
        assert not red.any() and blue.mean() < 0.002
        assert scene.covers == {"ball", "robot", "person"}
        count += len(scene.balls if kind == "ball" else scene.objects)
    assert count > 70


def test_it_teaches_only_what_all_its_photos_cover(plain):
    photos = [photo(covers=frozenset(KINDS)), photo(loose=True)]
    scene = collage.collage(np.random.default_rng(1), (528, 400), photos, "ball")
    assert scene.covers == {"ball"} and not scene.objects and 0 < len(set(scene.loose) & set(scene.balls)) < 6


def test_a_renderer_whose_photos_show_nothing_makes_other_scenes():
    empty = Photo(lambda: np.full((120, 160, 3), (40, 160, 40), np.uint8), [])
    scene = Renderer([empty], cast=1, collages=1, real_share=0).scene(np.random.default_rng(0), (160, 120))
    assert scene.covers == set(KINDS)
