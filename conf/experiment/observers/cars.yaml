# @package _global_
# Section 3.1.6: 13 templates, and 8 prototypes that give 56 morph lines.
n_templates: 13
n_targets: 8
n_partners: null
observers:
  expert: { n_afferents: 160, noise: 0.2, n_units: 13, n_most_active: 13, sigma: 0.1 }
  novice: { n_afferents: 20, noise: 0.2, n_units: 13, n_most_active: 13, sigma: 0.13 }
  broad: { n_afferents: 160, noise: 0.2, n_units: 13, n_most_active: 13, sigma: 0.4 }
thesis:
  expert: { claim: T9, upright: 0.9550, inverted: 0.6957 }
  novice: { claim: T9, upright: 0.9039, inverted: 0.8914 }
