_target_: cortex.stimuli.Faces
size: 128
background: 0.0
shadows: true
scale: 1.0
yaw: 0.0
pitch: 0.0
lamp_azimuth: 0.0
lamp_elevation: 25.0
gamma: 2.0 # pixel = radiance^(1 / gamma)
spread: 1.0 # multiplies differences of shape from the class mean
asymmetry: 0.0 # 1 is about that of real faces
expression: neutral # happy, sad, angry, surprised, fearful or disgusted
expression_strength: 1.0 # from 0 to 1.5
# What differs between people, besides shape.
skin_tone: true
skin_texture: true
brows: true
hair: false
