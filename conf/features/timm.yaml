_target_: cortex.encoders.Timm
