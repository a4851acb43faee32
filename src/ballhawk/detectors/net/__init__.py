"""The `net` method: a spotter scans a small copy of the frame, and a verifier judges its candidates in detail."""

from ballhawk.detectors.net.detector import NetDetector

__all__ = ["NetDetector"]
