"""Interpolating an image with B-splines, at points that a matrix or an array gives."""
