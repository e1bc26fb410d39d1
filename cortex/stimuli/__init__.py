"""Stimuli: a renderer, classes of 3-D objects, and image files."""

from cortex.stimuli.faces.heads import Faces
from cortex.stimuli.files.folder import Folder
from cortex.stimuli.files.meshes import Meshes
from cortex.stimuli.object_class import ObjectClass, morph
from cortex.stimuli.objects.cars import Cars
from cortex.stimuli.objects.paperclips import Paperclips
from cortex.stimuli.objects.pyramids import Pyramids
from cortex.stimuli.objects.spikes import Spikes
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.rendering.renderer import render
from cortex.stimuli.rendering.scene import Scene
from cortex.stimuli.sets import StimulusSet
from cortex.stimuli.stimulus import Stimulus
from cortex.stimuli.transforms import invert, mirror, upright

__all__ = [
    "Cars",
    "Faces",
    "Folder",
    "Mesh",
    "Meshes",
    "ObjectClass",
    "Paperclips",
    "Pyramids",
    "Scene",
    "Spikes",
    "Stimulus",
    "StimulusSet",
    "invert",
    "mirror",
    "morph",
    "render",
    "upright",
]
