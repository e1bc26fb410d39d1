_target_: cortex.encoders.Pixels
