"""The `pcr` method: principal component regression on sampled pixels (Brandão, Veloso and Costeira)."""

from ballhawk.detectors.pcr.detector import PcrDetector

__all__ = ["PcrDetector"]
