"""The measures of tools/bench."""
