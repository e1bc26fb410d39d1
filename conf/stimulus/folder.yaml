_target_: cortex.stimuli.Folder
