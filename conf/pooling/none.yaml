_target_: cortex.studies.pooling.Pooling
over: none
rule: max # or least_squares
ridge: 0.0 # for least_squares
