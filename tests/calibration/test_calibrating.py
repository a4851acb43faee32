import math
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from ballhawk.calibration import CalibrationError, Place, View, calibrate
from ballhawk.calibration.marks import Marks
from ballhawk.calibration.picking import MOST_FRAMES, pick_frames
from ballhawk.core import KINDS, Frame, Percepts
from ballhawk.geometry import FIELDS, Camera, Lens, Offset, Pose
from ballhawk.geometry.pose import corrected

bench = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/calibration.py"))
LENS, FIELD, PLACE = Lens((640, 480), 480, 480, 319.5, 239.5), FIELDS["kid"], Place(1.2, -0.8, math.radians(25))
STATED = Pose(0.6, math.radians(18))
OFFSET = Offset(*np.radians([2, -1.5, 2.5]))
FILE = "image_width: 640\nimage_height: 480\ncamera_matrix: {data: [480, 0, 319.5, 0, 480, 239.5, 0, 0, 1]}\n"
POSE = "pose: {height: 0.6, pitch_degrees: 18}\n"


def seen(pose=STATED, place=PLACE, lens=LENS, seed=0):
    camera = Camera(lens, corrected(pose, OFFSET).placed(*place))
    return bench.projected(camera, FIELD, np.random.default_rng(seed))


def error(result, pose=STATED):
    return bench.degrees_apart(result.camera.true_pose(None if result.camera.pose else pose), corrected(pose, OFFSET))


@pytest.mark.parametrize("robot", bench.ROBOTS)
def test_one_faulty_frame_gives_the_angles_and_a_wrong_place_is_refused(robot):
    right, wrong = np.array(list(bench.trials(robot, 5, bench.projected, (0, 0.3))))[..., 0].T
    assert np.isfinite(right).sum() >= 4 and np.nanmedian(right) < 0.2 and np.isnan(wrong).all()


@pytest.mark.parametrize("robot", bench.ROBOTS)
def test_a_rendered_frame_gives_the_angles_through_the_bundled_model(robot):
    errors = np.array(list(bench.trials(robot, 9, bench.rendered)))[:, 0, 0]
    one_pixel = np.degrees(1 / bench.ROBOTS[robot][0].fx)  # 0.27 degrees for the K1
    assert np.isfinite(errors).sum() >= 6 and np.nanmedian(errors) < max(0.2, one_pixel)


def test_the_result_says_what_changed_and_how_well_it_fits():
    result = calibrate([View(seen())], Camera(LENS, STATED, 0.14), FIELD, PLACE)
    assert np.all(np.abs(np.subtract(result.change, OFFSET)) < 3 * np.array(result.doubt))
    assert math.degrees(result.error_after) < 0.2 < 1 < math.degrees(result.error_before)
    assert result.matched > 0.8 and (result.camera.offset, result.camera.ball_diameter) == (None, 0.14)


@pytest.mark.parametrize(
    ("lens", "pose"),
    [
        (Lens((640, 480), 200, 200, 319.5, 239.5, "fisheye"), STATED),
        (LENS, replace(STATED, roll=math.pi)),
        (LENS, replace(STATED, roll=math.pi / 2)),
        (LENS, Pose(4.0, math.pi / 2)),
    ],
    ids=["fisheye", "upside-down", "sideways", "overhead"],
)
def test_any_lens_and_mounting(lens, pose):
    place = Place(2.5, 0, 0) if pose.height > 1 else PLACE
    assert error(calibrate([View(seen(pose, place, lens))], Camera(lens, pose), FIELD, place), pose) < 0.4


def test_lines_alone_will_do_and_so_will_resized_frames():
    percepts = replace(seen(lens=LENS.scaled((800, 600))), objects=())
    assert error(calibrate([View(percepts)], Camera(LENS, STATED), FIELD, PLACE)) < 0.2


def test_lines_off_the_field_are_left_out():
    percepts, field = seen(), np.zeros((30, 40), np.uint8)
    field[:, 20:] = 255
    whole, half = (Marks.of(each, LENS, STATED).lines[:, 1] for each in (percepts, replace(percepts, field=field)))
    assert whole.max() > 0.3 and half.max() < 0.05 and len(half) > 20


def test_a_moving_head_gets_an_offset_despite_noisy_poses_and_an_earlier_offset():
    rng, views = np.random.default_rng(0), []
    for seed, yaw in enumerate(np.linspace(-1, 1, 12)):
        pose = replace(STATED, yaw=yaw, pitch=rng.uniform(0.2, 0.5))
        views.append(View(seen(pose, seed=seed), bench.turned(pose, rng, 0.5)))
    result = calibrate(views, Camera(LENS, offset=Offset(pitch=-0.02)), FIELD, PLACE)
    assert result.camera.pose is None and error(result) < 0.3


@pytest.mark.parametrize("copies", [1, 12])
def test_one_line_cannot_fix_the_angles_however_many_frames_show_it(copies):
    place, pose = Place(1.5, 1.9, math.pi / 2), replace(STATED, pitch=math.radians(38))
    lens = replace(LENS, fx=700, fy=700)
    with pytest.raises(CalibrationError, match=r"do not fix the camera's .*degrees to the robot's right"):
        calibrate([View(seen(pose, place, lens))] * copies, Camera(lens, pose), FIELD, place)


@pytest.mark.parametrize(
    ("percepts", "place", "field", "cause"),
    [
        (Percepts((640, 480), []), PLACE, "kid", "too few lines"),
        (None, PLACE._replace(heading=2), "kid", "check the robot's place"),
        (None, PLACE._replace(y=-0.55), "kid", r"as they would from 1\.[12]\d,-0\.[78]\d"),
        (None, PLACE, "adult", "the field's sizes"),
    ],
)
def test_a_view_that_does_not_fit_is_refused(percepts, place, field, cause):
    with pytest.raises(CalibrationError, match=cause):
        calibrate([View(percepts or seen())], Camera(LENS, STATED), FIELDS[field], place)


@pytest.mark.parametrize("count", [1, 16, 17, 333])
def test_frames_are_picked_all_along_a_recording_where_the_head_is_still(count):
    yaws = np.cumsum(np.arange(count) % 4 > 0) * 0.01
    frames = [Frame(np.full((2, 2), index % 256, np.uint8), "mono8", "a", index, None) for index in range(count)]
    picks = pick_frames(zip(frames, (Pose(1, yaw=yaw) for yaw in yaws), strict=True))
    assert min(count, 9) <= len(picks) <= MOST_FRAMES and picks[-1].pose.yaw >= 0.9 * yaws[-1]
    assert count < 100 or all(pick.bgr[0, 0, 0] % 4 == 0 for pick in picks)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run the command in a folder with a frame and a camera file. The detector takes a frame's greys for its lines."""

    def perceive(bgr):
        return Percepts((640, 480), [], lines=cv2.resize(bgr[..., 0], (320, 240), interpolation=cv2.INTER_AREA))

    monkeypatch.setattr("ballhawk.detectors.load", lambda *_, **__: SimpleNamespace(kinds=KINDS, perceive=perceive))
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("frame.png", cv2.resize(seen().lines, (640, 480)))
    Path("in.yaml").write_text(FILE + POSE + "ball_diameter: 0.14\n")
    return lambda *more: cli("calibrate", "--field", "kid", "--at", "1.2,-0.8,25", "-o", "out.yaml", *more)


def test_the_command_writes_a_corrected_pose_and_a_picture_and_may_run_again(run):
    for _ in range(2):
        done = run("frame.png", "--camera", "in.yaml")
        assert (done.code, done.err) == (0, "") and "remaining error is 0." in done.out
    camera = Camera.read("out.yaml")
    assert error(SimpleNamespace(camera=camera)) < 0.2 and camera.ball_diameter == 0.14
    blue, _, red = cv2.split(cv2.imread("out-fit.jpg").astype(int))
    paint = cv2.dilate(cv2.imread("frame.png", 0), np.ones((3, 3))) > 100
    assert paint[blue > red + 80].mean() > 0.6 > paint[red > blue + 80].mean()


def test_the_command_takes_the_lens_and_poses_of_a_bag_and_writes_an_offset(run):
    store, connections = get_typestore(Stores.ROS2_HUMBLE), {}

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    with rosbag2.Writer(Path("bag"), version=8) as writer:
        for index, yaw in enumerate(np.linspace(-0.6, 0.6, 5)):
            pose = replace(STATED, yaw=yaw)
            header = make("std_msgs/Header", make("builtin_interfaces/Time", 1 + index, 0), "eye")
            turn = make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose.optical).as_quat())
            placed = make("geometry_msgs/Pose", make("geometry_msgs/Point", 0, 0, 0.6), turn)
            matrices = np.zeros(5), np.array([480, 0, 319.5, 0, 480, 239.5, 0, 0, 1]), np.zeros(9), np.zeros(12)
            roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            pixels = cv2.resize(seen(pose, seed=index).lines, (640, 480)).ravel()
            for topic, message in {
                "/camera_pose": make("geometry_msgs/PoseStamped", header, placed),
                "/camera_info": make("sensor_msgs/CameraInfo", header, 480, 640, "plumb_bob", *matrices, 0, 0, roi),
                "/image": make("sensor_msgs/Image", header, 480, 640, "mono8", 0, 640, pixels),
            }.items():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
                writer.write(connections[topic], (1 + index) * 10**9, store.serialize_cdr(message, message.__msgtype__))
    done = run("bag")
    camera = Camera.read("out.yaml")
    assert (done.code, done.err) == (0, "") and "In 5 frames" in done.out
    assert (camera.pose, camera.lens.fx) == (None, 480) and camera.offset == pytest.approx(OFFSET, abs=0.003)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--at", "1,2"], "X,Y,DEGREES"),
        (["--at", "-300,0,0"], "in metres"),
        (["--at", "0,0,nan"], "not on a field"),
        (["--at", "-3,2,180"], "check the robot's place"),
        (["--field", "teen"], "kid, adult, spl"),
        (["--camera", "lens.yaml"], "needs a pose"),
        (["--camera", "wide.yaml"], "frame.png: the frame is 640x480"),
        (["-o", "in.yaml"], "also an input"),
        (["-o", "lens.yaml"], "--overwrite"),
        (["--draw", "frame.png"], "also an input"),
    ],
)
def test_the_command_refuses_in_one_line_and_writes_nothing(run, tmp_path, more, cause):
    Path("lens.yaml").write_text(FILE)
    Path("wide.yaml").write_text(FILE.replace("640", "900") + POSE)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("frame.png", "--camera", "in.yaml", *more)
    assert done.code == 1 and cause in done.err and done.err.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
