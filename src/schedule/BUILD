load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("schedule"))

cc_library(
    name = "schedule",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # Little code is scheduled, so its size matters more than its speed.
    copts = ["-Os"],
    textual_hdrs = ["mutations.def"],
    deps = [
        "//src/analysis",
        "//src/machine",
        "//src/machine:printer",
        "//src/support",
    ],
)
