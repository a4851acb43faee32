"""The patch classifier: images in, probabilities out. It needs no frame, so it can run in another process."""

from typing import Protocol

import numpy as np

from ballhawk.core import Array, FrameError, Model
from ballhawk.detectors.runtime import open_session

_BATCH_PIXELS = 8_000_000  # bounds memory: 89 patches at once for Inception v3, and thousands for a small backbone
_GRADIENT_STEP = 0.05
_GRADIENT_VALUES = 1 << 22


class Classifier(Protocol):
    """What a `PatchDetector` needs of a classifier."""

    def classify(self, patches: Array) -> Array:
        """Return the (N,) probabilities that uint8 (N, size, size, 3) BGR patches show a ball or part of one."""
        ...


class PatchClassifier(Classifier):
    """The network of a `patch` model, in ONNX Runtime. `size` is the side of the patches that it takes.

    The graph "features" maps patches to the last convolutional maps, and "head" maps those to (N, 2) logits of
    no-ball and ball. With `batched` false, patches run one at a time.
    """

    def __init__(self, model: Model, *, threads: int = 1, device: str = "cpu", batched: bool = True) -> None:
        self.size = int(model.settings["size"])
        self.batched = batched
        self._batch = max(1, _BATCH_PIXELS // max(int(model.settings["input_size"]), self.size) ** 2)
        self._features, self._head = (
            open_session(model.graphs[name], threads=threads, device=device) for name in ("features", "head")
        )
        try:
            logits = self._logits(self.maps(np.zeros((2, self.size, self.size, 3), np.uint8)))
        except Exception as error:  # the runtime's errors share no narrower base
            raise ValueError(f"its graphs do not classify patches: {error}") from error
        if logits.shape != (2,) or not np.isfinite(logits).all():
            raise ValueError("its graphs do not give two finite logits for each patch")

    def classify(self, patches: Array) -> Array:
        """Return the (N,) probabilities that uint8 (N, size, size, 3) BGR patches show a ball or part of one."""
        if patches.dtype != np.uint8 or patches.shape[1:] != (self.size, self.size, 3):
            expected = f"uint8 patches of shape (N, {self.size}, {self.size}, 3)"
            raise FrameError(f"expected {expected}, got {patches.dtype} {patches.shape}")
        logits = np.empty(len(patches))
        step = self._batch if self.batched else 1
        for start in range(0, len(patches), step):
            logits[start : start + step] = self._logits(self.maps(patches[start : start + step]))
        return np.exp(-np.logaddexp(0, -logits))

    def grad_cam(self, patch: Array) -> Array:
        """Return Grad-CAM (Selvaraju et al. 2017) of one patch: a coarse (rows, columns) map of evidence for a ball.

        A channel's weight is its gradient summed over the map, which is the logit's slope when the whole channel is
        raised. The head is piecewise linear, so a finite difference gives that slope with no autograd.
        """
        maps = self.maps(patch[None])
        step = _GRADIENT_STEP * float(maps.std()) + 1e-6
        raises = np.eye(maps.shape[1], dtype=np.float32)[:, :, None, None] * step
        chunks = np.array_split(raises, min(len(raises), 1 + len(raises) * maps.size // _GRADIENT_VALUES))
        slopes = (np.concatenate([self._logits(maps + chunk) for chunk in chunks]) - self._logits(maps)) / step
        return np.maximum(np.tensordot(slopes, maps[0], 1), 0)

    def maps(self, patches: Array) -> Array:
        """Return the last convolutional maps of patches: (N, channels, rows, columns)."""
        return self._features.run(None, {"patches": patches})[0]

    def _logits(self, maps: Array) -> Array:
        logits = self._head.run(None, {"maps": maps})[0]
        return logits[:, 1] - logits[:, 0]
