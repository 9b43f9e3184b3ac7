load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("machine"))

cc_library(
    name = "machine",
    srcs = [
        "confinement.cc",
        "features.cc",
        "machine_cfg.cc",
        "subtarget.cc",
    ],
    hdrs = [
        "confinement.h",
        "descriptor.h",
        "features.h",
        "form_table.h",
        "machine_cfg.h",
        "machine_inst.h",
        "policy.h",
        "registers.h",
        "sched_model.h",
        "subtarget.h",
        "target.h",
    ],
    deps = [
        "//src/ir",
        "//src/object",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "backend_of",
    hdrs = ["backend_of.h"],
    deps = [
        ":machine",
        "//src/transform/legalize:legality",
        "//third_party:absl",
    ],
)

cc_library(
    name = "placement",
    srcs = [
        "empty_blocks.cc",
        "merge_blocks.cc",
        "placement.cc",
    ],
    hdrs = [
        "empty_blocks.h",
        "merge_blocks.h",
        "placement.h",
    ],
    deps = [
        ":machine",
        "//src/analysis",
    ],
)

cc_library(
    name = "printer",
    srcs = ["printer.cc"],
    hdrs = [
        "printer.h",
        "text_syntax.h",
    ],
    copts = ["-Os"],
    deps = [
        ":asm_statement",
        ":machine",
        "//src/ir:text",
        "//src/support",
    ],
)

cc_library(
    name = "parser",
    testonly = True,
    srcs = ["parser.cc"],
    hdrs = ["parser.h"],
    copts = ["-Os"],
    deps = [
        ":machine",
        ":printer",
        "//src/ir:text",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cfg_picture",
    srcs = ["cfg_picture.cc"],
    hdrs = ["cfg_picture.h"],
    copts = ["-Os"],
    deps = [
        ":machine",
        ":placement",
        ":printer",
        "//src/analysis",
        "//src/support",
    ],
)

cc_library(
    name = "liveness",
    srcs = ["liveness.cc"],
    hdrs = ["liveness.h"],
    deps = [
        ":machine",
        "//src/analysis",
    ],
)

cc_library(
    name = "asm_statement",
    srcs = ["asm_statement.cc"],
    hdrs = ["asm_statement.h"],
    copts = ["-Os"],
    deps = [
        ":machine",
        "//src/ir:inline_asm",
        "//src/support",
        "//third_party:absl",
        "//third_party:llvm_adt",
    ],
)

cc_library(
    name = "selector",
    srcs = [
        "selector.cc",
        "use_facts.cc",
    ],
    hdrs = [
        "call_selector.h",
        "selector.h",
        "use_facts.h",
    ],
    deps = [
        ":asm_statement",
        ":machine",
        "//src/analysis",
        "//src/ir:text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "frame_layout",
    srcs = [
        "frame_layout.cc",
        "register_use.cc",
    ],
    hdrs = [
        "frame_layout.h",
        "register_use.h",
    ],
    deps = [
        ":machine",
        ":placement",
        "//third_party:absl",
    ],
)

cc_library(
    name = "layout_walk",
    srcs = ["layout_walk.cc"],
    hdrs = ["layout_walk.h"],
    deps = [
        ":machine",
        ":placement",
        "//third_party:absl",
    ],
)
