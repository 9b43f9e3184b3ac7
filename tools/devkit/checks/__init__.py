"""What .ci/run runs: tools/test and tools/lint."""
