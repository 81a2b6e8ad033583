"""When and where an operation runs: at once or fused, into new memory or over old."""
