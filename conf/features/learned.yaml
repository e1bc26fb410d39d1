_target_: cortex.encoders.Learned
