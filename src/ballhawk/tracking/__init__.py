"""Following balls from frame to frame, and placing them on the field."""

from ballhawk.tracking.camera import Camera, Position
from ballhawk.tracking.lens import Lens
from ballhawk.tracking.pipeline import Pipeline, Sighting
from ballhawk.tracking.pose import Pose
from ballhawk.tracking.tracker import Track, Tracker

__all__ = ["Camera", "Lens", "Pipeline", "Pose", "Position", "Sighting", "Track", "Tracker"]
