_target_: cortex.studies.features.Natural
borders: null # zero or inside; null is inside, as published
n_patches: ${oc.select:n_patches,2000} # in all, shared out over the sizes
patch_sizes: ${oc.select:natural_sizes,${oc.create:[4,8,12,16]}}
path: null # a folder of photographs; null is eight that come with the package
n_images: 200 # the most that are taken from the folder
dictionary: null # an earlier run's dictionary.nc, instead of sampling anew
