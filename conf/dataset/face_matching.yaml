_target_: cortex.studies.FaceMatching
