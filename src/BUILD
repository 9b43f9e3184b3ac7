# Holds layers.bzl.
