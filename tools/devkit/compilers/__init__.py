"""The targets, and how to call Floe, clang, llc and GCC for each."""
