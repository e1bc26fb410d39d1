_target_: cortex.stimuli.Folder
path: ??? # a folder of images, or a manifest
manifest: null # a CSV file with path and identity; null is the folder's manifest.csv, if it has one
size: 128 # of the shorter side; null keeps the pixels
fit: none # crop or pad gives every image one shape
background: null # a grey for padding and transparency; null is black, but white behind dark ink
on_error: stop # skip leaves out files that cannot be used, and lists them
