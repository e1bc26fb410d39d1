# @package _global_
defaults:
  - /stimulus: folder
  - _self_

_target_: cortex.studies.extract.Extract
figures: cortex.report.extract.figures
