"""What the patch pipeline saw: the paper's debug view, and Grad-CAM."""

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.detectors.patch import PatchClassifier, PatchDetector
from ballhawk.detectors.patch.detector import POSITIVE, Trace
from ballhawk.pictures.drawing import FOUND, REJECTED, draw_ball, draw_text

_OUTLINE = (0, 0, 255)
_EXAMINED = (255, 80, 0)
_POSITIVE = (0, 255, 255)
_GRAD_CAM_PATCHES = 24


def explain(detector: PatchDetector, bgr: Array) -> dict[str, Array]:
    """Return titled BGR panels, one for each stage. Grad-CAM needs the model's own classifier, not a replacement."""
    trace = detector.trace(bgr)
    balls = bgr.copy()
    for ball in reversed(trace.candidates):
        draw_ball(balls, ball, color=FOUND if ball.score >= detector.threshold else REJECTED)
    panels = {
        "White and green masks, field outline (red)": _masks(trace),
        f"{len(trace.probabilities)} patches examined (blue), positive ones (yellow)": _patches(trace, bgr),
    }
    if isinstance(detector.classifier, PatchClassifier):
        panels["Grad-CAM of the positive patches"] = _grad_cam(detector, detector.classifier, trace, bgr)
    return panels | {"Balls (pink) and weaker candidates (blue)": balls}


def _outlined(canvas: Array, trace: Trace) -> Array:
    if len(trace.regions.outline):
        cv2.polylines(canvas, [trace.regions.outline.round().astype(np.int32)], True, _OUTLINE, 2)
    return canvas


def _masks(trace: Trace) -> Array:
    white, green = trace.regions.white, trace.regions.green
    green = cv2.resize(green, white.shape[::-1], interpolation=cv2.INTER_NEAREST)
    palette = np.array([(0, 0, 0), (0, 130, 0), (255, 255, 255), (255, 255, 255)], np.uint8)
    return _outlined(palette[2 * white + green], trace)


def _patches(trace: Trace, bgr: Array) -> Array:
    canvas = _outlined(bgr.copy(), trace)
    for index in np.argsort(trace.probabilities):
        (left, top, side), probability = trace.regions.squares[index].tolist(), trace.probabilities[index]
        color = _POSITIVE if probability >= POSITIVE else _EXAMINED
        cv2.rectangle(canvas, (left, top), (left + side - 1, top + side - 1), color)
        if probability >= POSITIVE:
            draw_text(canvas, f"{probability:.2f}", left + 1, top + side - 1, color)
    return canvas


def _grad_cam(detector: PatchDetector, classifier: PatchClassifier, trace: Trace, bgr: Array) -> Array:
    """Each patch's map peaks at its probability, so that a doubtful patch glows less."""
    heat = np.zeros(bgr.shape[:2], np.float32)
    best = [i for i in np.argsort(-trace.probabilities)[:_GRAD_CAM_PATCHES] if trace.probabilities[i] >= POSITIVE]
    squares = trace.regions.squares[best]
    for (left, top, side), patch, peak in zip(
        squares, detector.cut(bgr, squares), trace.probabilities[best], strict=True
    ):
        cam = classifier.grad_cam(patch)
        cam = cv2.resize(cam * (peak / (cam.max() + 1e-9)), (side, side))
        window = heat[top : top + side, left : left + side]
        window[:] = np.maximum(window, cam)
    grey = cv2.cvtColor(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    colored = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)
    opacity = 0.6 * np.sqrt(heat)
    return cv2.blendLinear(grey, colored, 1 - opacity, opacity)
