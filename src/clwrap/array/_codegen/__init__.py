"""From templates and operations to a kernel's source."""
