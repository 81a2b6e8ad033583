"""A folder for each algorithm, with its planner and its kernels."""
