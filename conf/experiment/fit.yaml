# @package _global_
defaults:
  - /stimulus: faces
  - parts/thesis
  - _self_

_target_: cortex.studies.fit.Fit
figures: cortex.report.fit.figures
data: null # a CSV file; null simulates subjects
columns: # the file's column for each role; null finds it by its name
  subject: null # none says that all trials are one subject's
  orientation: null
  morph: null
  correct: null
  n_correct: null
  n_trials: null
n_targets: 10
n_partners: 8 # null morphs the targets with each other
noise_on: both # or target, the thesis's literal rule
bounds:
  sigma: [0.04, 1.0]
  noise: [0.01, 2.0]
  lapse: [0.001, 0.3]
n_afferents: [20, 80, 160, 256]
n_most_active: [4, 8, 16, 32]

# The rest applies only without a file.
morphs: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
n_trials: 200 # for each orientation and morph
simulated:
  expert: {sigma: 0.1, noise: 0.1, lapse: 0.02, n_afferents: 160, n_most_active: 32}
  broad: {sigma: 0.1, noise: 0.1, lapse: 0.02, n_afferents: 20, n_most_active: 32}
recovery:
  truths:
    sigma: [0.1, 0.4]
    noise: [0.02, 0.2]
    lapse: [0.01, 0.1]
  n_datasets: 200 # 0 skips parameter recovery
  n_trials: [100, 1000, 10000]
  n_pairs: 10 # that differ in noise, and as many in tuning; 0 skips them
  n_null_pairs: null # in which nothing differs; null is four times n_pairs
  pair_trials: 1000
