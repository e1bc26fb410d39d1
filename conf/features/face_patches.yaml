_target_: cortex.encoders.ClassPatches
