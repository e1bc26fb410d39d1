# @package _global_
defaults:
  - /stimulus: null
  - _self_
_target_: cortex.studies.Compare
