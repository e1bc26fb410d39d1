_target_: cortex.stimuli.Meshes
path: ???
neutral: auto # a file name; auto is the only one with "neutral" in it; null means individuals
files: null # a pattern; null is identity* and mode* beside a neutral mesh, or else every mesh
spread: 1.0 # multiplies the SD of the identities
up: auto # y or z; auto is z for Blender's PLY files and y otherwise
vertex_colours: true # as greys, if the files have any
hide: [M_LacrimalFluid, M_EyeBlend, M_EyeOcclusion, M_EyeLashes] # OBJ materials; these are ICT-FaceKit's
size: 128
background: 0.0
shadows: true
scale: 1.0
yaw: 0.0
pitch: 0.0
lamp_azimuth: 0.0
lamp_elevation: 25.0
gamma: 2.0 # pixel = radiance^(1 / gamma)
expression: neutral # only faces have others
expression_strength: 1.0
