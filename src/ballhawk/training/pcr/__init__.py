"""Training the `pcr` method, without torch."""

from ballhawk.training.pcr.data import sort_data
from ballhawk.training.pcr.recipe import NoBallError, train_pcr

__all__ = ["NoBallError", "sort_data", "train_pcr"]
