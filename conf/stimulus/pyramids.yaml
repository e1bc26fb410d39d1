_target_: cortex.stimuli.Pyramids
