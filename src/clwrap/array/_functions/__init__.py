"""The namespace's functions, by topic."""
