"""Labelled frames, and the label formats."""

from ballhawk.labels.labelset import Box, LabelledFrame, LabelSet
from ballhawk.labels.reading import read_labels
from ballhawk.labels.writing import write_labels

__all__ = ["Box", "LabelSet", "LabelledFrame", "read_labels", "write_labels"]
