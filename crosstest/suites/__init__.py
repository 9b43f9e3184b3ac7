"""The suites: a module or a folder each."""
