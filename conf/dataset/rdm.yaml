_target_: cortex.studies.Rdm
