load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("pipeline"))

cc_library(
    name = "pipeline",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//src/analysis",
        "//src/analysis:verifier",
        "//src/ir",
        "//src/ir:text",
        "//src/ir:verdicts",
        "//src/machine",
        "//src/machine:asm_statement",
        "//src/machine:cfg_picture",
        "//src/machine:liveness",
        "//src/machine:placement",
        "//src/machine:printer",
        "//src/object",
        "//src/regalloc",
        "//src/regalloc:checker",
        "//src/schedule",
        "//src/support",
        "//src/support:process",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//src/transform",
        "//src/transform/legalize",
        "//third_party:absl",
    ],
)
