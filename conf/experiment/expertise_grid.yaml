# @package _global_
defaults:
  - parts/observers
  - _self_

_target_: cortex.studies.expertise_grid.ExpertiseGrid
figures: cortex.report.expertise_grid.figures
grid:
  n_afferents: [20, 80, 160, 256]
  noise: [0.1, 0.2, 0.4]
  n_units: [1, 4, 8, 32, 64, 128, 182]
  n_most_active: [1, 4, 8, 16, 32]
  sigma: [0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.4, 0.8]
