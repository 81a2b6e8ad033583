"""The Python process: signals, threads, logging and the user's callbacks."""
