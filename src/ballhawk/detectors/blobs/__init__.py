"""The `blobs` method: CMVision's regions of ball colour, and a ball model that picks among them."""

from ballhawk.detectors.blobs.detector import BlobsDetector
from ballhawk.detectors.blobs.models import preset, read_color_model, table_model

__all__ = ["BlobsDetector", "preset", "read_color_model", "table_model"]
