site_name: cortex
site_description: The HMAX model of visual cortex in JAX, with experiments on face recognition
theme:
  name: readthedocs
  highlightjs: false # it would load from the web
extra_css: [manual.css]
validation:
  anchors: warn
  omitted_files: warn
# The pages include these tables, which `python -m tools.results` writes.
exclude_docs: /results/
markdown_extensions:
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true
hooks:
  - tools/settings_page.py
  - tools/tutorial_pages.py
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
  - install.md
  - terms.md
  - Tutorials:
      - tutorials/index.md
      - tutorials/layers.ipynb
      - tutorials/inversion.ipynb
      - tutorials/own_images.ipynb
      - tutorials/own_model.ipynb
      - tutorials/people.ipynb
  - How-to:
      - running.md
      - python.md
      - extract.md
      - rsa.md
      - sklearn.md
      - photographs.md
      - meshes.md
      - masks.md
      - displays.md
      - export.md
      - fit.md
      - encoders.md
      - deep.md
      - variants.md
      - extending.md
      - clusters.md
      - numbers.md
  - Experiments:
      - Both papers:
          - replication.md
          - calibration.md
          - robustness.md
      - Rosen's thesis:
          - inversion.md
          - expertise_grid.md
          - fmri.md
          - rotation.md
      - The poster of Leibo et al.:
          - invariance.md
          - class_specificity.md
          - transform_specificity.md
          - nonshape_cues.md
      - More about faces:
          - inversion_cues.md
          - face_patches.md
          - holistic.md
          - training.md
      - Comparing models:
          - compare.md
          - score.md
          - london.md
          - caltech101.md
      - Probing a model:
          - attribution.md
          - metamers.md
          - preferred.md
          - fisher.md
          - controversial.md
  - Reference:
      - model.md
      - stimuli.md
      - rules.md
      - performance.md
      - settings.md
      - api.md
