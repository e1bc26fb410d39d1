_target_: cortex.stimuli.Meshes
