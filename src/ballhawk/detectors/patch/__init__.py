"""The `patch` method: colour picks patches of a grid, and a fine-tuned ImageNet network classifies them.

The classifier can be replaced, for one in another process or on another board:

    PatchClassifier(model).classify(patches)      # uint8 (N, size, size, 3) BGR in, (N,) probabilities out
    PatchDetector(model, classifier=anything)     # anything with such a `classify`; the model's own is not opened

A detector calls `classify` at most twice a frame, and never with no patches.
"""

from ballhawk.detectors.patch.classifier import Classifier, PatchClassifier
from ballhawk.detectors.patch.detector import PatchDetector
from ballhawk.detectors.patch.grid import Grid

__all__ = ["Classifier", "Grid", "PatchClassifier", "PatchDetector"]
