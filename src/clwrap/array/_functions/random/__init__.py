"""Random numbers: the generator, its samplers, and NumPy's older interface."""
