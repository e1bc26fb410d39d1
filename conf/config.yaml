# These files only choose. Every default is in Python, and `--cfg job` shows them all.
defaults:
  - _self_
  - features: null
  - pooling: null
  - override hydra/help: cortex
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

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
