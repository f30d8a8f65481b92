"""Draws captions and the title card, as overlays for the frames of a video."""

from nextcut_engine.rendering.captions.overlay import Overlay
from nextcut_engine.rendering.captions.renderer import CaptionRenderer

__all__ = ["CaptionRenderer", "Overlay"]
