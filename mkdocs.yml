site_name: mycomodel
theme:
  name: material
  font: false
nav:
  - index.md
  - streaming.md
  - tools.md
  - histories.md
  - providers.md
  - ollama.md
  - gemini.md
  - clouds.md
  - connections.md
  - services.md
  - testing.md
  - migrating.md
  - performance.md
  - architecture.md
  - wire-types.md
  - reference.md
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., generated]
          options:
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
