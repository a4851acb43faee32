"""ONNX Runtime sessions, on exactly the device that was asked for."""

import os
from typing import TypeAlias

from ballhawk.core import BallhawkError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; without it the runtime reports usage over the network

import onnxruntime

onnxruntime.disable_telemetry_events()

Session: TypeAlias = onnxruntime.InferenceSession

_PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}


def open_session(graph: bytes, *, threads: int = 1, device: str = "cpu") -> Session:
    """Open a serialised graph. Raises `ValueError` if it is damaged, and `BallhawkError` if the device is absent."""
    providers = _PROVIDERS[device]
    absent = BallhawkError(f"device {device} is not available: it needs onnxruntime-gpu and a working {providers[0]}")
    if providers[0] not in onnxruntime.get_available_providers():
        raise absent
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    try:
        session = Session(graph, options, providers, enable_fallback=False)
    except Exception as error:  # the runtime's errors share no narrower base
        if device == "cpu":
            raise ValueError(str(error)) from error
        raise absent from error
    if session.get_providers()[0] != providers[0]:
        raise absent
    return session
