# @package _global_
defaults:
  - /stimulus: faces
  - parts/thesis
  - _self_

_target_: cortex.studies.fmri.Fmri
figures: cortex.report.fmri.figures
n_objects: 18
n_afferents: [20, 80, 160, 256]
noise: [0, 0.1, 0.2, 0.4]
sigma: [0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.4, 0.8]
