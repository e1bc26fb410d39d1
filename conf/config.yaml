# Each experiment names its default stimulus, which lets it adapt its design to the one chosen.
defaults:
  - _self_
  - features: hardwired
  - pooling: none
  - override hydra/help: cortex
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0 # decides everything random: identities, patches, subsets, intervals
cache_dir: null # null is the platform's user cache
cache_gigabytes: 5

hydra:
  output_subdir: null
  job:
    name: cortex-hmax
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_sweep
    subdir: ${hydra.job.num}
  callbacks:
    folders:
      _target_: cortex.run.Folders
