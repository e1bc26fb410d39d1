_target_: cortex.stimuli.Paperclips
