_target_: cortex.studies.Objects92
