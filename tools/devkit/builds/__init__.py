"""The builds of Floe besides the default one, as Bazel's command lines."""
