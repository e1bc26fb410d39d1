_target_: cortex.encoders.Hardwired
