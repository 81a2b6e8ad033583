site_name: clwrap
site_description: Idiomatic, safe and fast OpenCL for Python
strict: true
theme: readthedocs

validation:
  anchors: warn
  omitted_files: warn

nav:
  - index.md
  - install.md
  - tutorial.md
  - Kernels:
      - devices.md
      - buffers.md
      - images.md
      - structs.md
      - programs.md
      - kernels.md
      - events.md
      - debugging.md
      - tracing.md
      - tuning.md
      - scaling.md
      - interop.md
      - gl.md
      - from-pyopencl.md
      - from-c.md
  - Arrays:
      - arrays.md
      - from-numpy.md
      - fft.md
      - linalg.md
      - ndimage.md
      - operations.md
  - Reference:
      - API:
          - reference.md
          - reference/array.md
          - reference/fft.md
          - reference/linalg.md
          - reference/ndimage.md
          - reference/random.md
          - reference/other-modules.md
      - cli.md
      - guarantees.md
      - performance.md
      - array-performance.md
      - microbenchmarks.md
      - architecture.md

hooks: [tools/reference.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_options: { warn_missing_types: false }
            extensions: [tools/reference.py]
            filters: ["!^_", "^__call__$"]
            inherited_members: true
            merge_init_into_class: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
