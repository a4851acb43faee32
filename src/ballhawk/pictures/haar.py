"""What a cascade saw."""

import cv2

from ballhawk.core import Array
from ballhawk.detectors.haar import HaarDetector
from ballhawk.pictures.drawing import FOUND, REJECTED, draw_ball


def explain(detector: HaarDetector, bgr: Array) -> dict[str, Array]:
    """Return titled BGR panels: each window that passed, and the groups that they form."""
    windows, groups = cv2.cvtColor(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), bgr.copy()
    passed = detector.search(bgr, grouped=False)
    for x, y, radius, _ in passed:
        cv2.rectangle(windows, (round(x - radius), round(y - radius)), (round(x + radius), round(y + radius)), REJECTED)
    for ball in reversed(detector.search(bgr)):
        draw_ball(groups, ball, color=FOUND if ball.score >= detector.threshold else REJECTED)
    return {f"{len(passed)} windows passed every stage": windows, "Balls (pink) and weaker groups (blue)": groups}
