"""Connected regions, by a forest of runs of pixels."""
