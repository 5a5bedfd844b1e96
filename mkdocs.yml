site_name: arrayon
theme: readthedocs
nav:
  - index.md
  - Tutorials:
      - tutorial-nations.md
      - tutorial-protein.md
  - Using it:
      - data.md
      - fitting.md
      - answers.md
      - report.md
      - command.md
      - fit-file.md
  - Models:
      - partitions.md
      - cluster-models.md
      - latent-models.md
  - benchmarks.md
  - api.md
  - contributing.md
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members: false
            show_bases: false
            show_root_heading: true
            show_source: false
