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
  - Topics:
      - arrays.md
      - fft.md
      - linalg.md
      - ndimage.md
      - operations.md
      - devices.md
      - buffers.md
      - images.md
      - programs.md
      - kernels.md
      - debugging.md
      - tuning.md
      - structs.md
      - events.md
      - tracing.md
      - scaling.md
      - interop.md
      - gl.md
      - cli.md
  - Background:
      - from-numpy.md
      - from-pyopencl.md
      - from-c.md
      - guarantees.md
      - performance.md
      - array-performance.md
      - microbenchmarks.md
      - architecture.md
  - reference.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_options: { warn_missing_types: false }
            inherited_members: true
            merge_init_into_class: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
