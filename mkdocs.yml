site_name: selfgraph
site_description: Graph embeddings and link prediction, without labels or tuning
site_dir: build/site
hooks: [docs/hooks.py]
exclude_docs: |
  /hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, examples, src]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false  # Read the source only, so that the build needs no torch.
            docstring_style: numpy
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_root_heading: true
            show_source: false

nav:
  - Overview: README.md
  - Guides:
      - guides/classifier.md
      - guides/recommendations.md
      - guides/database.md
      - guides/molecules.md
      - guides/groups.md
      - guides/production.md
      - guides/large-graphs.md
      - guides/papers.md
      - guides/new-method.md
      - guides/other-tools.md
  - Reference:
      - Interface:
          - reference/commands.md
          - reference/python.md
          - reference/settings.md
          - reference/api.md
      - Input:
          - reference/tables.md
          - reference/schema.md
          - reference/types.md
          - reference/databases.md
          - reference/formats.md
          - reference/collections.md
      - Models:
          - reference/features.md
          - reference/embedder.md
          - reference/methods.md
          - reference/links.md
          - reference/refits.md
          - reference/scale.md
      - Evaluation:
          - reference/checking.md
          - reference/groups.md
          - reference/report.md
          - reference/evaluation.md
      - Output:
          - reference/output.md
          - reference/model-format.md
  - Project:
      - results.md
      - architecture.md
      - examples/README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
