_target_: cortex.studies.features.Hardwired
borders: null # zero or inside; null is zero for objects on black and inside otherwise
