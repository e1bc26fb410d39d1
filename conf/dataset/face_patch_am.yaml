_target_: cortex.studies.FacePatchAM
