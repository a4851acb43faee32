"""Matching detections to labels, and metrics."""

from ballhawk.evaluation.matching import Matches, match
from ballhawk.evaluation.metrics import Evaluation
from ballhawk.evaluation.running import evaluate

__all__ = ["Evaluation", "Matches", "evaluate", "match"]
