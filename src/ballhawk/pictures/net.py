"""What `net` saw: which of its two stages found or lost a ball."""

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.detectors.net import NetDetector
from ballhawk.detectors.net.detector import sigmoid
from ballhawk.pictures.drawing import FOUND, REJECTED, draw_ball, draw_text

_TILE, _LINE, _COLUMNS = 213, 20, 3


def explain(detector: NetDetector, bgr: Array) -> dict[str, Array]:
    """Return the heat map, every candidate with both its scores, and the balls."""
    cells, candidates = detector.spot(bgr)
    heat = cv2.resize(np.vectorize(sigmoid)(cells[..., 0]), bgr.shape[1::-1])
    heat_map = cv2.applyColorMap((255 * np.sqrt(heat)).astype(np.uint8), cv2.COLORMAP_INFERNO)

    marked, result = bgr.copy(), bgr.copy()
    tiles = np.zeros((max(1, -(-len(candidates) // _COLUMNS)) * (_TILE + _LINE), _COLUMNS * _TILE, 3), np.uint8)
    verdicts = detector.judge([(bgr, candidate) for candidate in candidates])
    for index, (candidate, verdict) in enumerate(zip(candidates, verdicts, strict=True)):
        color = FOUND if verdict.ball.score >= detector.threshold else REJECTED
        draw_ball(marked, candidate, str(index + 1), color)
        top, left = index // _COLUMNS * (_TILE + _LINE), index % _COLUMNS * _TILE
        tiles[top : top + _TILE, left : left + _TILE] = cv2.resize(verdict.crop, (_TILE, _TILE))
        scores = f"{sigmoid(candidate.score):.2f}, {sigmoid(verdict.logit):.2f} -> {verdict.ball.score:.2f}"
        draw_text(tiles, f"{index + 1}: {scores}", left, top + _TILE + _LINE - 2, color)
    for ball in detector.detect(bgr):
        draw_ball(result, ball)
    return {
        "The spotter's heat map": cv2.addWeighted(bgr, 0.35, heat_map, 0.65, 0),
        "Its candidates": marked,
        "What the verifier saw: spotter's score, verifier's score -> final score": tiles,
        f"Balls scoring {detector.threshold:g} or more": result,
    }
