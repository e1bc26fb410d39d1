# @package _global_
defaults:
  - parts/poster
  - /stimulus@others.spikes: spikes
  - /stimulus@others.pyramids: pyramids
  - override /pooling: viewpoint
  - _self_

_target_: cortex.studies.class_specificity.ClassSpecificity
figures: cortex.report.poster.class_specificity
others:
  spikes:
    size: ${stimulus.size}
    background: ${stimulus.background}
  pyramids:
    size: ${stimulus.size}
    background: ${stimulus.background}
