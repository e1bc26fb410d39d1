"""The renderer: from a mesh and a scene to a grey image."""
