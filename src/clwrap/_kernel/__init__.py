"""Kernels: their signatures, the checking of arguments, and launches."""
