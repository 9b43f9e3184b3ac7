"""Rules for projects that use Floe."""

load("//tools:floe_object.bzl", "floe_object_rule")

# Translates one bitcode file to NAME.o, which can stand in a C++ rule's srcs. See docs/embedding.md.
floe_object = floe_object_rule(cfg = "exec")
