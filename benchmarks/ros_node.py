"""The ROS 2 node's time, memory and lag over a long run of 640x480 frames. It needs .ci/install-ros.

    .ci/isolated .venv-ros2/bin/python benchmarks/ros_node.py [FRAMES [FRAMES_A_SECOND]]

The node is a real process. Its time is the processor time of that whole process, DDS threads included.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from array import array
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from soccer_vision_2d_msgs.msg import BallArray

import ballhawk
from ballhawk.synthetic import match_clip

PARTS = 4


def cpu_seconds(pid):
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


class Camera:
    """Publishes frames and CameraInfo at a fixed rate, answered or not, and notes the lag of each answer."""

    def __init__(self, frames, rate):
        self.node, self.executor = rclpy.create_node("camera"), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.publisher = self.node.create_publisher(Image, "image", qos_profile_sensor_data)
        self.calibration = self.node.create_publisher(CameraInfo, "camera_info", qos_profile_sensor_data)
        self.info = CameraInfo(width=640, height=480, k=[560.0, 0.0, 319.5, 0.0, 560.0, 239.5, 0.0, 0.0, 1.0])
        self.node.create_subscription(BallArray, "balls_in_image", self.answered, 10)
        self.node.create_subscription(PointStamped, "ball", lambda _: None, 10)
        shape = {"height": 480, "width": 640, "step": 1920, "encoding": "bgr8"}
        self.images = [Image(data=array("B", frame.tobytes()), **shape) for frame in frames]
        self.period, self.lags = 1 / rate, []

    def answered(self, message):
        self.lags.append(time.monotonic() - message.header.stamp.sec - message.header.stamp.nanosec / 1e9)

    def play(self, count):
        self.lags = []
        for index in range(count):
            due, image = time.monotonic() + self.period, self.images[index % len(self.images)]
            image.header.stamp.sec, image.header.stamp.nanosec = divmod(time.monotonic_ns(), 10**9)
            self.publisher.publish(image)
            self.calibration.publish(self.info)
            while (left := due - time.monotonic()) > 0:
                self.executor.spin_once(left)
        return self.lags


def detect_seconds(frames, period):
    """Return the mean processor time of `detect` at the same pace, which leaves the caches as cold."""
    detector, seconds, buffer = ballhawk.load(), [], np.empty_like(frames[0])
    for frame in frames * 11:
        time.sleep(period)
        buffer[:] = frame
        start = time.thread_time()
        detector.detect(buffer)
        seconds.append(time.thread_time() - start)
    return np.mean(seconds[len(frames) :])


def main(count=20_000, rate=250):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this through .ci/isolated")
    frames, share = [scene.image for scene in match_clip(90)][::3], int(count) // PARTS
    node = subprocess.Popen([sys.executable, "-m", "ballhawk", "ros"])
    try:
        rclpy.init()
        camera = Camera(frames, float(rate))
        while node.poll() is None and not camera.play(100):
            pass
        print("| Frames | Answered | Node, ms a frame | `detect` alone, ms | Median lag, ms | 99th percentile | MB |")
        print("|---|---|---|---|---|---|---|")
        for part in range(PARTS):
            before, lags = cpu_seconds(node.pid), 1000 * np.array(camera.play(share))
            whole = 1000 * (cpu_seconds(node.pid) - before) / len(lags)
            alone = 1000 * detect_seconds(frames, camera.period)
            cells = f"{whole:.2f} | {alone:.2f} | {np.median(lags):.2f} | {np.percentile(lags, 99):.2f}"
            print(f"| to {(part + 1) * share:,} | {len(lags):,} | {cells} | {resident_mb(node.pid):.1f} |")
    finally:
        node.send_signal(signal.SIGINT)
        node.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ROS_HOME"]:
        main(*sys.argv[1:])
