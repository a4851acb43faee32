import os
import pickle
import subprocess
from itertools import count
from pathlib import Path

import pytest

from ballhawk.synthetic import match_clip

ROOT = Path(__file__).resolve().parents[2]
KINDS = {
    "ball": "geometry_msgs/PointStamped",
    "ball_position": "geometry_msgs/PoseWithCovarianceStamped",
    "ball_velocity": "geometry_msgs/Vector3Stamped",
    "balls_in_image": "soccer_vision_2d_msgs/BallArray",
    "ball_detections": "vision_msgs/Detection2DArray",
    "ballhawk/debug_image": "sensor_msgs/Image",
}


class Ros:
    """A loopback-only network namespace. Any other method is the one of ros_probe.py, called inside it."""

    def __init__(self, version, folder):
        environment = ROOT / f".venv-ros{version}"
        if not (environment / ("messages-built" if version == 2 else "installed")).exists():
            pytest.skip(f"ROS {version} is not installed: run .ci/install-ros")
        if subprocess.run([ROOT / ".ci/isolated", "true"], capture_output=True).returncode:
            pytest.skip("this user cannot make a network namespace")
        self.version, self.folder = version, folder
        probe = [environment / "bin/python", Path(__file__).with_name("ros_probe.py"), str(version), folder]
        self.process = subprocess.Popen(
            [ROOT / ".ci/isolated", *probe],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"ROS_HOME": str(folder)},
        )
        assert self.interfaces() == ["lo"]
        self.connect()

    def __getattr__(self, method):
        def call(*arguments):
            pickle.dump((method, arguments), self.process.stdin)
            self.process.stdin.flush()
            answer, failure = pickle.load(self.process.stdout)
            assert failure is None, failure
            return answer

        return call

    def command(self, name, *options, remap=(), **parameters):
        """The command line of a node in the namespace `name`."""
        if self.version == 1:
            rest = [f"__ns:=/{name}", *remap, *(f"_{key}:={value}" for key, value in parameters.items())]
        else:
            rest = ["--ros-args", *(word for rule in (f"__ns:=/{name}", *remap) for word in ("-r", rule))]
            rest += [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        return ["ballhawk", "ros", *map(str, options), *rest]

    def node(self, name, *options, command=None, environment=None, topic="image", **arguments):
        self.start(name, command or self.command(name, *options, **arguments), environment)
        assert "ready" in (log := self.log(name, "ready")), log
        return Node(self, name, topic)


class Node:
    """A running ball node, in a ROS namespace of its own."""

    def __init__(self, ros, name, topic):
        self.ros, self.name, self.topic = ros, name, f"/{name}/{topic}"
        self.stamps, self.listening = (1000 + index / 32 for index in count()), set()

    def image(self, pixels, encoding="bgr8", padding=0, **fields):
        data = b"".join(row.tobytes() + bytes(padding) for row in pixels)
        height = len(pixels) * 2 // 3 if encoding == "nv12" else len(pixels)
        shape = {"height": height, "width": pixels.shape[1], "step": len(data) // len(pixels)}
        return {"encoding": encoding, "data": data, **shape, **fields}

    def send(self, *images):
        """Publish frames, and return their stamps."""
        kind = "sensor_msgs/CompressedImage" if "format" in images[0] else "sensor_msgs/Image"
        images = [{"header": {"stamp": next(self.stamps), "frame_id": "optical"}} | image for image in images]
        self.ros.publish(kind, self.topic, *images)
        return [image["header"]["stamp"] for image in images]

    def listen(self, topic):
        if topic not in self.listening:
            self.listening.add(topic)
            self.ros.listen(KINDS[topic], f"/{self.name}/{topic}")

    def take(self, topic, stamp, timeout=10):
        return self.ros.take(f"/{self.name}/{topic}", stamp, timeout)

    def ask(self, image, topic="ball", until=lambda answer: True):
        """Return the answer to a frame. Frames are best effort and discovery is slow, so it is sent until answered."""
        self.listen(topic)
        for _ in range(60):
            (stamp,) = self.send(image)
            answers = self.take(topic, stamp, 0.3)
            if answers and answers[-1]["header"]["stamp"] == stamp and until(answers[-1]):
                return answers[-1]
        pytest.fail(f"no such answer on {topic}; the last was {answers[-1:]}\n{self.log()}")

    def set(self, name, value):
        return self.ros.set(f"/{self.name}/ballhawk", name, value)

    def log(self, until=""):
        return self.ros.log(self.name, until)


def _namespace(version, folders):
    ros = Ros(version, folders.mktemp(f"ros{version}"))
    yield ros
    ros.process.communicate(timeout=30)


@pytest.fixture(scope="session")
def ros1(tmp_path_factory):
    yield from _namespace(1, tmp_path_factory)


@pytest.fixture(scope="session")
def ros2(tmp_path_factory):
    yield from _namespace(2, tmp_path_factory)


@pytest.fixture(scope="module", params=["ros2", "ros1"])
def ros(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def kickoff():
    """A rendered frame with one near, plain ball."""
    return list(match_clip(80))[-1].image
