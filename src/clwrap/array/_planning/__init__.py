"""Plans, their builds, and the caches that keep them."""
