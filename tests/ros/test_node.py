"""The ball node end to end, on ROS 2 and ROS 1."""

import cv2
import numpy as np
import pytest

import ballhawk
from ballhawk.sources.encodings import ENCODINGS

EMPTY = np.full((480, 640, 3), (40, 130, 50), np.uint8)
ORANGE = cv2.circle(EMPTY.copy(), (100, 300), 25, (0, 110, 255), cv2.FILLED)


@pytest.fixture(scope="module")
def node(ros):
    yield ros.node("plain")
    assert ros.stop("plain") == 0
    assert "Traceback" not in ros.log("plain")


@pytest.fixture(scope="module")
def detect():
    return ballhawk.load().detect


def circle(answer):
    return tuple(answer["point"].values())


def encode(bgr, encoding):
    if encoding.startswith("bayer"):
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for (row, column), letter in zip(np.ndindex(2, 2), encoding[6:10], strict=True):
            mosaic[row::2, column::2] = bgr[row::2, column::2, "bgr".index(letter)]
        return mosaic
    if encoding == "nv12":
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        return np.vstack([planes[:480], planes[480:].reshape(2, -1).T.reshape(240, 640)])
    name = {"mono8": "GRAY", "yuyv": "YUV_YUY2", "uyvy": "YUV_UYVY"}.get(encoding, encoding[:-1].upper())
    return bgr if name == "BGR" else cv2.cvtColor(bgr, getattr(cv2, f"COLOR_BGR2{name}"))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_with_padded_rows_gives_the_librarys_ball(node, kickoff, detect, encoding):
    pixels = encode(kickoff, encoding)
    answer = node.ask(node.image(pixels, {"yuyv": "yuv422_yuy2", "uyvy": "yuv422"}.get(encoding, encoding), padding=6))
    assert circle(answer) == pytest.approx(detect(pixels, encoding)[0][:3], abs=0.01)
    assert answer["header"]["frame_id"] == "optical"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"data": b"short"}, "do not make a 640x480"),
        ({"encoding": "16UC1"}, "'16UC1' is not supported"),
        ({"width": 60000, "height": 60000}, "past the limit"),
    ],
)
def test_a_malformed_frame_is_logged_and_skipped(node, kickoff, fields, cause):
    node.ask(node.image(kickoff))
    node.send(node.image(kickoff) | fields)
    assert cause in node.log(cause)
    assert node.ask(node.image(kickoff))


def test_a_frame_without_a_ball_gives_no_point(node, kickoff):
    node.ask(node.image(kickoff))
    assert not node.take("ball", *node.send(node.image(EMPTY)), 0.3)


def test_the_debug_image_shows_the_ball(node, kickoff, detect):
    answer = node.ask(node.image(kickoff), "ballhawk/debug_image")
    picture = np.frombuffer(answer["data"], np.uint8).reshape(answer["height"], answer["width"], 3)
    rows, columns = np.nonzero((picture != kickoff).any(2))
    x, y, radius, _ = detect(kickoff)[0]
    assert answer["encoding"] == "bgr8" and columns.min() < x - radius and rows.max() > y + radius


def test_the_threshold_changes_live(node, kickoff):
    image = node.image(kickoff)
    node.set("threshold", 1)
    node.ask(image, "ballhawk/debug_image", lambda answer: answer["data"] == kickoff.tobytes())
    node.set("threshold", -1.0)
    assert node.ask(image)


def test_the_model_changes_live(node):
    node.set("model", "orange")
    assert "(blobs)" in node.log("now running orange")
    assert circle(node.ask(node.image(ORANGE))) == pytest.approx(ballhawk.load("orange").detect(ORANGE)[0][:3])
    node.set("model", "")
    assert "(net)" in node.log("now running the bundled model")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("model", "junk.ballhawk", "junk.ballhawk: is not a ballhawk model"),
        ("threshold", 7.0, "must be 0 to 1"),
        ("track", "yes", "must be true or false"),
        ("ball_diameter", 100, "in metres"),
        ("compressed", True, "only when the node starts"),
    ],
)
def test_a_bad_change_is_refused_and_the_node_goes_on(ros, node, kickoff, detect, name, value, cause):
    (ros.folder / "junk.ballhawk").write_bytes(b"PK junk")
    reason = node.set(name, value)
    assert cause in node.log(cause) and (ros.version == 1 or cause in reason)
    assert circle(node.ask(node.image(kickoff))) == pytest.approx(detect(kickoff)[0][:3], abs=0.01)


def test_a_burst_is_not_queued(node, kickoff):
    """Frames that are small on the wire and slow to process arrive faster than they can be handled."""
    large = cv2.resize(kickoff, None, fx=4, fy=4)
    jpeg = {"format": "bgr8; jpeg compressed bgr8", "data": cv2.imencode(".jpg", large, [1, 30])[1].tobytes()}
    squeezed = node.ros.node("squeezed", "--threshold", 0, compressed="true", topic="image/compressed")
    expected = ballhawk.load(threshold=0).detect(cv2.imdecode(np.frombuffer(jpeg["data"], np.uint8), 1))[0]
    assert circle(squeezed.ask(jpeg)) == pytest.approx(expected[:3], abs=0.01)
    stamps = squeezed.send(*[jpeg] * 20)
    answered = [answer["header"]["stamp"] for answer in squeezed.take("ball", stamps[-1])]
    assert answered[-1] == stamps[-1] and len(answered) < 10
    assert node.ros.stop("squeezed", 15) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-m", "absent.ballhawk"], "absent.ballhawk: No such file"),
        (["--treshold", "0.5"], "unknown argument '--treshold'"),
    ],
)
def test_a_bad_start_exits_with_one_line(ros, options, cause):
    ros.start("bad", ros.command("bad", *options))
    assert ros.stop("bad", None) == 1
    (line,) = ros.log("bad").splitlines()
    assert cause in line
