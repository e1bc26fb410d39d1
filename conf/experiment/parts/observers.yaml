# @package _global_
# The design of the thesis's section 3.1. A file in observers/ adapts it to one stimulus class.
defaults:
  - /stimulus: faces
  - thesis
  - _self_
  - optional /experiment/observers: ${stimulus}

n_targets: 10
n_partners: 8 # null morphs the targets with each other
n_subsets: 5
noise_on: both # or target, the thesis's literal rule
observers:
  expert:
    n_afferents: 160
    noise: 0.1
    n_units: ${n_templates}
    n_most_active: 32
    sigma: 0.1
  novice:
    n_afferents: 20
    noise: 0.4
    n_units: 32
    n_most_active: 16
    sigma: 0.16
  # Not in the thesis: the expert with fewer afferents. See docs/inversion.md.
  broad:
    n_afferents: 20
    noise: 0.1
    n_units: ${n_templates}
    n_most_active: 32
    sigma: 0.1
thesis: {}
