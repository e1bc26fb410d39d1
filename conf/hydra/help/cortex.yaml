app_name: cortex-hmax
header: ""
footer: ""
template: |
  The HMAX model of visual cortex, with experiments on face recognition.

    python -m cortex.run +experiment=NAME [GROUP=OPTION ...] [KEY=VALUE ...]

  ${cortex_overview:}

  Examples
    +experiment=inversion stimulus=cars observers.expert.sigma=0.2
    +experiment=extract stimulus=folder stimulus.path=DIR
    +experiment=inversion --cfg job      show every setting, and run nothing
    -m +experiment=inversion seed=0,1,2  sweep, and merge the results

  Each run writes a new folder under outputs/. The command cortex-hmax does the same.
