"""The driver of the fuzzers, which takes its seeds from the suites."""
