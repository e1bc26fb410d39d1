_target_: cortex.studies.London
