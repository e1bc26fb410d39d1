_target_: cortex.encoders.Natural
