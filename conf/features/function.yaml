_target_: cortex.encoders.Function
