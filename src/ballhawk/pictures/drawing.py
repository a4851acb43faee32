"""Balls and captions on a frame."""

import cv2

from ballhawk.core import Array, Ball

Color = tuple[int, int, int]
FOUND: Color = (255, 0, 255)
REJECTED: Color = (255, 200, 0)

_FRACTION_BITS = 4


def draw_ball(canvas: Array, ball: Ball, caption: str | None = None, color: Color = FOUND) -> None:
    """Circle a ball on a BGR canvas, in place. The caption is its score unless given."""
    weight = max(1, round(canvas.shape[1] / 400))
    x, y, radius = (round(v * 2**_FRACTION_BITS) for v in (ball.x - 0.5, ball.y - 0.5, ball.radius + weight))
    cv2.circle(canvas, (x, y), radius, color, weight, cv2.LINE_AA, _FRACTION_BITS)
    caption = f"{ball.score:.2f}" if caption is None else caption
    if caption:
        draw_text(canvas, caption, ball.x - ball.radius, ball.y - ball.radius - 3 * weight, color)


def draw_text(canvas: Array, text: str, left: float, bottom: float, color: Color = (255, 255, 255)) -> None:
    """Write on a dark plate, moved as needed to stay on the canvas."""
    scale = max(0.4, canvas.shape[1] / 1400)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x = int(max(0, min(left, canvas.shape[1] - width - 4)))
    y = int(max(height + 4, min(bottom, canvas.shape[0])))
    cv2.rectangle(canvas, (x, y - height - 4), (x + width + 4, y), (30, 30, 30), cv2.FILLED)
    cv2.putText(canvas, text, (x + 2, y - 3), cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)
