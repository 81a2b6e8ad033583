"""The functions of `linalg`."""
