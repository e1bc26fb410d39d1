# @package _global_
defaults:
  - /stimulus: null
  - /dataset: null
  - _self_
_target_: cortex.studies.Score
