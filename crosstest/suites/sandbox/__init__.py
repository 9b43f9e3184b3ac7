"""Guests of the sandbox: what they print, how they end, and an audit of their machine code."""
