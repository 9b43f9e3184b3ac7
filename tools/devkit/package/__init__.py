"""Floe's package, and its tests."""
