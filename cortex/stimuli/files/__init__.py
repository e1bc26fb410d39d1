"""Users' own images and meshes, read from folders."""
