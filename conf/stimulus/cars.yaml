_target_: cortex.stimuli.Cars
