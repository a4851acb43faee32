"""Matching detections to labels, metrics and reports."""

from ballhawk.evaluation.matching import Matches, match

__all__ = ["Matches", "match"]
