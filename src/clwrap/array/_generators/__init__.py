"""The kernel generators: map, reduce, scan, sort and matmul. Their templates are in kernels/."""
