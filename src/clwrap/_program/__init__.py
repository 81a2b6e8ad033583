"""Programs: sources, builds, diagnostics, the build cache and the layout probe."""
