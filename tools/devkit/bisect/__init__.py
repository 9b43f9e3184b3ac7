"""Finds the cause of a miscompile."""
