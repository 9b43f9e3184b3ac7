"""Calls between the code of Floe and that of other compilers."""
