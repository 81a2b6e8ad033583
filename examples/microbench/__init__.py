"""Microbenchmarks for any OpenCL device. Run `python examples/microbench --help`."""
