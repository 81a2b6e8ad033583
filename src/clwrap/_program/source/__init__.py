"""The text that the compiler is given: files, includes, macros and options."""
