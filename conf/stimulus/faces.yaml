_target_: cortex.stimuli.Faces
size: 128
background: 0.0
shadows: true
scale: 1.0
yaw: 0.0
pitch: 0.0
lamp_azimuth: 0.0
lamp_elevation: 25.0
# What differs between people, besides shape.
skin_tone: true
skin_texture: true
brows: true
hair: false
