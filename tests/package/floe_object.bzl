"""floe_object, with the command that this build has anyway, so that no source is compiled twice."""

load("//tools:floe_object.bzl", "floe_object_rule")

floe_object = floe_object_rule(cfg = "target")
