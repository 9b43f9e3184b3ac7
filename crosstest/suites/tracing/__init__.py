"""Instrumentation, and the tools that read what it gives."""
