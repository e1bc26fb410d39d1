_target_: cortex.stimuli.Folder
path: ???
size: 128 # of the shorter side; null keeps the pixels
background: 0.0 # shows through transparent pixels
