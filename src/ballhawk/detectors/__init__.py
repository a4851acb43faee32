"""The five methods. Inference only."""

from ballhawk.detectors.loading import BUNDLED, from_model, load

__all__ = ["BUNDLED", "from_model", "load"]
