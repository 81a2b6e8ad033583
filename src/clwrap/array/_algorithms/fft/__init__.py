"""Fourier transforms of any length, by passes of Stockham's algorithm."""
