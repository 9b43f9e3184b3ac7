load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("target"))

cc_library(
    name = "features",
    srcs = ["features.cc"],
    hdrs = ["features.h"],
    deps = [
        "//src/machine",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "forms",
    srcs = [
        "form_builder.h",
        "forms.cc",
    ],
    hdrs = [
        "forms.h",
        "registers.h",
        "sched_classes.h",
    ],
    textual_hdrs = [
        "avx_forms.def",
        "forms.def",
        "integer_forms.def",
        "intrinsic_forms.def",
        "pseudo_forms.def",
        "sse_forms.def",
        "x87_forms.def",
    ],
    deps = [
        ":features",
        "//src/machine",
        "//src/support",
    ],
)

cc_library(
    name = "assembler",
    srcs = [
        "assembler.cc",
        "encoder.cc",
        "printer.cc",
    ],
    hdrs = [
        "assembler.h",
        "encoder.h",
        "instr.h",
        "printer.h",
    ],
    deps = [
        ":forms",
        "//src/ir",
        "//src/machine",
        "//src/object",
        "//src/support",
    ],
)

cc_library(
    name = "confinement_check",
    srcs = ["confinement_check.cc"],
    hdrs = ["confinement_check.h"],
    copts = ["-Wno-switch"],
    deps = [
        ":assembler",
        "//src/machine",
        "//third_party:absl",
    ],
)

cc_library(
    name = "asm_parser",
    srcs = ["asm_parser.cc"],
    hdrs = ["asm_parser.h"],
    copts = ["-Os"],
    deps = [
        ":assembler",
        "//src/ir:inline_asm",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "intrinsics",
    srcs = ["intrinsics.cc"],
    hdrs = ["intrinsics.h"],
    copts = ["-Os"],
    deps = [
        ":forms",
        "//src/ir:inline_asm",
        "//src/machine:asm_statement",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "elf",
    srcs = ["elf.cc"],
    hdrs = ["elf.h"],
    deps = ["//src/object"],
)

cc_library(
    name = "subtarget",
    srcs = ["subtarget.cc"],
    hdrs = ["subtarget.h"],
    copts = ["-Wno-switch"],
    deps = [
        ":features",
        ":forms",
        "//src/machine",
    ],
)

cc_library(
    name = "legality",
    srcs = ["legality.cc"],
    hdrs = ["legality.h"],
    deps = [
        ":features",
        "//src/transform/legalize:legality",
    ],
)

cc_library(
    name = "x86_64",
    srcs = glob([
        "emit*",
        "frame.*",
        "select*",
    ]) + [
        "abi.h",
        "pseudo.h",
        "shuffle_mask.h",
        "target.cc",
    ],
    hdrs = ["target.h"],
    # The target adds its own opcodes to the shared enumeration, and switches on them.
    copts = ["-Wno-switch"],
    deps = [
        ":asm_parser",
        ":assembler",
        ":confinement_check",
        ":elf",
        ":intrinsics",
        ":legality",
        ":subtarget",
        "//src/machine:backend_of",
        "//src/machine:frame_layout",
        "//src/machine:layout_walk",
        "//src/machine:selector",
    ],
)
