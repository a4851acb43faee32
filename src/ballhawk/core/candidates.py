"""Looking below a detector's threshold."""

from ballhawk.core.types import Array, Ball, Detector


def every_candidate(detector: Detector, bgr: Array) -> list[Ball]:
    """Return what `detect` gives at threshold 0. The threshold is lowered meanwhile, so threads must not share it."""
    threshold, detector.threshold = detector.threshold, 0.0
    try:
        return detector.detect(bgr)
    finally:
        detector.threshold = threshold
