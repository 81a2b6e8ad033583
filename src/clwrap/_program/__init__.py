"""Programs: sources, builds, diagnostics, the build cache and the layout probe."""

from clwrap._program.program import Program as Program
