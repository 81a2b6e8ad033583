"""LU, Cholesky and QR of large matrices on a GPU, blocked over matrix products."""
