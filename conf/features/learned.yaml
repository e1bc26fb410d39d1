_target_: cortex.studies.features.Learned
borders: null # zero or inside; null is zero for objects on black and inside otherwise
n_patches: ${oc.select:n_patches,256}
patch_size: 5
n_images: 64 # training images
dictionary: null # an earlier run's dictionary.nc, instead of learning anew
