"""The ball node: frames in, balls out."""

from collections.abc import Mapping
from dataclasses import asdict
from threading import Condition, Thread
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from ballhawk.core import BallhawkError, Detector, InputError
from ballhawk.detectors import load
from ballhawk.ros.bus import Bus, Message
from ballhawk.ros.classifier import remote_detector
from ballhawk.ros.geometry import Geometry
from ballhawk.ros.outputs import Outputs, Result
from ballhawk.ros.settings import Settings
from ballhawk.sources import decode_message, frame_size, message_time
from ballhawk.tracking import Pipeline, Tracker

_RELOAD = {"model", "threads", "device", "ball_color"}
_SILENT_SECONDS = 5


class BallNode:
    """ROS's thread leaves each frame in a slot, over any that still waits there, and a worker empties the slot.

    So the worker always takes the newest frame, and a slow model never holds up poses or parameters.
    """

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        settings = Settings().changed(bus.parameters(asdict(Settings())))
        self._open = remote_detector(bus, settings.classifier) if settings.classifier else _local_detector
        self._state = settings, self._load(settings)
        self._tracker = Tracker()
        self._arrival = Condition()
        self._waiting: Message = None
        self._stopping = False
        self._topic = bus.resolve("image")
        compressed = settings.compressed or self._topic.endswith("/compressed")
        if compressed and not self._topic.endswith("/compressed"):
            self._topic += "/compressed"
        self._geometry = Geometry(bus, settings, self._topic)
        self._outputs = Outputs(bus)
        bus.subscribe(CompressedImage if compressed else Image, self._topic, self._receive)
        bus.watch(self._change)

    def run(self) -> None:
        """Work until ROS shuts down."""
        worker = Thread(target=self._work, name="ballhawk", daemon=True)
        worker.start()
        method = self._state[1].model.method
        self._bus.log(f"ready: {method} on {self._topic}, publishing {', '.join(self._outputs.names)}")
        try:
            self._bus.spin()
        finally:
            with self._arrival:
                self._stopping = True
                self._arrival.notify()
            worker.join()

    def _load(self, settings: Settings) -> Detector:
        detector = self._open(settings)
        try:
            detector.detect(np.zeros((480, 640, 3), np.uint8))  # compiles and allocates before a real frame must wait
        except Exception as error:  # a graph may open and yet not run, and the runtime's errors share no narrower base
            raise InputError(settings.model, f"is a damaged model ({error})") from error
        return detector

    def _change(self, values: Mapping[str, Any]) -> None:
        settings, detector = self._state
        settings = settings.changed(values, live=True)
        reload = values.keys() & _RELOAD
        self._state = settings, self._load(settings) if reload else detector
        if reload:
            self._bus.log(f"now running {settings.model or 'the bundled model'} ({self._state[1].model.method})")

    def _receive(self, image: Message) -> None:
        with self._arrival:
            self._waiting = image
            self._arrival.notify()

    def _work(self) -> None:
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._waiting is not None or self._stopping, _SILENT_SECONDS)
                image, self._waiting = self._waiting, None
            if self._stopping:
                return
            if image is None:
                self._bus.warn(f"no frames on {self._topic}")
                continue
            try:
                self._process(image)
            except BallhawkError as error:
                self._bus.warn(f"skipped a frame: {error}")
            except Exception as error:  # whatever one frame does, the robot must not go blind
                self._bus.warn(f"skipped a frame: {type(error).__name__}: {error}")

    def _process(self, image: Message) -> None:
        settings, detector = self._state
        detector.threshold = detector.model.threshold if settings.threshold < 0 else settings.threshold
        pixels, encoding = decode_message(image)
        camera, pose, ground_frame = self._geometry.at(image, frame_size(pixels, encoding), settings)
        if not settings.track:
            self._tracker.reset()
        pipeline = Pipeline(detector, self._tracker if settings.track else None, camera, fast=settings.fast)
        sightings = pipeline.process(pixels, encoding, message_time(image), pose)
        self._outputs.publish(Result(image.header, pixels, encoding, sightings, ground_frame))


def _local_detector(settings: Settings) -> Detector:
    options: dict[str, Any] = {"threads": settings.threads, "device": settings.device}
    return load(settings.model or None, ball_color=settings.ball_color or None, **options)
