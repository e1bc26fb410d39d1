_target_: cortex.studies.Caltech101
