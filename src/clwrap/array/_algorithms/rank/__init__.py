"""The element of a given rank in each window of an image."""
