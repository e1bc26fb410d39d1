# @package _global_
# The poster's protocol. A file in shape_only/ removes a class's other cues to identity.
defaults:
  - /stimulus: faces
  - optional /experiment/shape_only: ${stimulus}
  - override /features: natural
  - _self_

n_objects: 30
n_templates: 10
n_splits: 5
relative_sigma: 1.0 # S3's tuning width, in median distances between templates
radii: [15, 30, 45, 60, 75, 90, 105, 120, 135, 150, 165, 180]
views: [
  -175, -170, -165, -160, -155, -150, -145, -140, -135, -130, -125, -120, -115, -110, -105, -100,
  -95, -90, -85, -80, -75, -70, -65, -60, -55, -50, -45, -40, -35, -30, -25, -20, -15, -10, -5, 0,
  5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 100, 105, 110, 115,
  120, 125, 130, 135, 140, 145, 150, 155, 160, 165, 170, 175
  ]
lamps: [
  -77.5, -72.5, -67.5, -62.5, -57.5, -52.5, -47.5, -42.5, -37.5, -32.5, -27.5, -22.5, -17.5,
  -12.5, -7.5, -2.5, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 32.5, 37.5, 42.5, 47.5, 52.5, 57.5, 62.5,
  67.5, 72.5, 77.5
  ]
