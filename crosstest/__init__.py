"""Tests that run Floe's code and compare it with reference native code."""
