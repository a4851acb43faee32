"""Labelled frames, and the label formats."""

from ballhawk.labels.coco import read_labels
from ballhawk.labels.labelset import Box, LabelledFrame, LabelSet

__all__ = ["Box", "LabelSet", "LabelledFrame", "read_labels"]
