"""Floe's development scripts, and what they share with the cross-tests."""
