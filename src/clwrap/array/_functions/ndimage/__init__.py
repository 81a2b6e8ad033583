"""SciPy's image operations, by family."""
