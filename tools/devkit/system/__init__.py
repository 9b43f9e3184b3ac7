"""Processes, paths, the cache and the packages that are installed on demand."""
