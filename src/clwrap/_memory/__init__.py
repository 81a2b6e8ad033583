"""Device memory, and moving data in and out of it."""
