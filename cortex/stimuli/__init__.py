"""Stimuli: a renderer, classes of 3-D objects, and image files."""

from cortex.stimuli.mesh import Mesh
from cortex.stimuli.objects import ObjectClass, morph
from cortex.stimuli.renderer import render
from cortex.stimuli.scene import Scene

__all__ = ["Mesh", "ObjectClass", "Scene", "morph", "render"]
