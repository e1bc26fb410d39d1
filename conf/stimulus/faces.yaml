_target_: cortex.stimuli.Faces
