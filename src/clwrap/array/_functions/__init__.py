"""The namespace's functions, grouped as the standard groups them."""
