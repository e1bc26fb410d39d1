# @package _global_
defaults:
  - parts/poster
  - _self_

_target_: cortex.studies.nonshape_cues.NonshapeCues
figures: cortex.report.poster.nonshape_cues
stimulus:
  background: 0.5 # on black, skin tone is a gain, which the model ignores
n_patches: 25
radii: [30, 60, 90]
views: [
  -90, -85, -80, -75, -70, -65, -60, -55, -50, -45, -40, -35, -30, -25, -20, -15, -10, -5, 0,
  5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90
  ]
