site_name: cortex
site_description: The HMAX model of visual cortex in JAX, with experiments on face recognition
theme:
  name: readthedocs
  highlightjs: false # it would load from the web
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            separate_signature: true
            show_signature_annotations: true
            show_source: false
            show_bases: false
nav:
  - Overview: index.md
  - Replication: replication.md
  - Rules: rules.md
  - Calibration: calibration.md
  - Robustness: robustness.md
  - The thesis:
      - inversion.md
      - expertise_grid.md
      - fmri.md
      - rotation.md
  - The poster:
      - invariance.md
      - class_specificity.md
      - transform_specificity.md
      - nonshape_cues.md
  - Past the papers:
      - inversion_cues.md
      - face_patches.md
      - holistic.md
      - training.md
  - Differentiable analyses:
      - fit.md
      - fisher.md
      - metamers.md
      - preferred.md
      - attribution.md
      - controversial.md
  - Your own code:
      - python.md
      - encoders.md
      - extending.md
  - Your own data:
      - extract.md
      - photographs.md
      - meshes.md
      - export.md
      - rsa.md
  - Reference:
      - running.md
      - clusters.md
      - model.md
      - stimuli.md
      - masks.md
      - displays.md
      - performance.md
      - api.md
