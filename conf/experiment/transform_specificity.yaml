# @package _global_
defaults:
  - parts/poster
  - _self_

_target_: cortex.studies.transform_specificity.TransformSpecificity
figures: cortex.report.poster.transform_specificity
