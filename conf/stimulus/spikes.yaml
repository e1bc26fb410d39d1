_target_: cortex.stimuli.Spikes
