"""The real programs that the tests and the benchmarks compile."""
