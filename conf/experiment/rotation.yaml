# @package _global_
defaults:
  - /stimulus: faces
  - parts/thesis
  - override /pooling: viewpoint
  - _self_

_target_: cortex.studies.rotation.Rotation
figures: cortex.report.rotation.figures
pooling:
  rule: least_squares
n_templates: 95
n_targets: 6
n_partners: null # the targets are morphed with each other
angles: [0, -7.5, -15, -22.5, -30, -37.5, -45]
morphs: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9] # the partner's share in the distractor
noise_on: both # or target, the thesis's literal rule
n_afferents: 160
noise: 0.1
n_most_active: 32
sigma: 0.1
