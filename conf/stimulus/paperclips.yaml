_target_: cortex.stimuli.Paperclips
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
expression: neutral # only faces have others
expression_strength: 1.0
