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
        "registers.cc",
    ],
    hdrs = [
        "forms.h",
        "frame_registers.h",
        "immediates.h",
        "registers.h",
        "sched_classes.h",
    ],
    textual_hdrs = glob(["*.def"]),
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
        "elf.cc",
        "encoder.cc",
        "printer.cc",
        "unwind.cc",
    ],
    hdrs = [
        "assembler.h",
        "elf.h",
        "encoder.h",
        "instr.h",
        "printer.h",
        "unwind.h",
    ],
    # The target adds its own opcodes to the shared enumeration, and switches on them.
    copts = ["-Wno-switch"],
    deps = [
        ":forms",
        "//src/ir",
        "//src/machine",
        "//src/object",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "emitter",
    srcs = [
        "emit_inst.cc",
        "emitter.cc",
        "expansions.cc",
        "expansions.h",
        "frame.cc",
        "instr_list.cc",
    ],
    hdrs = [
        "emitter.h",
        "frame.h",
        "instr_list.h",
    ],
    copts = ["-Wno-switch"],
    deps = [
        ":assembler",
        "//src/machine:asm_statement",
        "//src/machine:frame_layout",
        "//src/machine:layout_walk",
    ],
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
    name = "confinement_check",
    srcs = ["confinement_check.cc"],
    hdrs = ["confinement_check.h"],
    copts = ["-Wno-switch"],
    deps = [
        ":emitter",
        "//src/machine",
        "//third_party:absl",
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
    name = "selector",
    srcs = glob(["select*.cc"]) + [
        "abi.cc",
        "asm_parser.cc",
    ],
    hdrs = [
        "abi.h",
        "asm_parser.h",
        "selector.h",
    ],
    deps = [
        ":assembler",
        ":forms",
        "//src/ir",
        "//src/ir:inline_asm",
        "//src/machine:asm_statement",
        "//src/machine:selector",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "arm32",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    deps = [
        ":confinement_check",
        ":emitter",
        ":legality",
        ":selector",
        ":subtarget",
        "//src/machine:backend_of",
    ],
)
