"""Constrained operations: their results and their exceptions, in each rounding mode."""
