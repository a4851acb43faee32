"""Rendered balls, distractors and scenes, with exact labels."""

from ballhawk.synthetic.clip import match_clip
from ballhawk.synthetic.photos import Photo
from ballhawk.synthetic.scene import Renderer, Scene, random_scene

__all__ = ["Photo", "Renderer", "Scene", "match_clip", "random_scene"]
