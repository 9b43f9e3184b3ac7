load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("ir"))

cc_library(
    name = "ir",
    srcs = [
        "cfg.cc",
        "storage.cc",
        "structor_section.cc",
    ],
    hdrs = [
        "attributes.h",
        "cfg.h",
        "exceptions.h",
        "inst.h",
        "limits.h",
        "module.h",
        "module_source.h",
        "storage.h",
        "strict.h",
        "structor_section.h",
        "symbol.h",
        "type.h",
    ],
    textual_hdrs = ["ops.def"],
    deps = [
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verdicts",
    srcs = ["verdicts.cc"],
    hdrs = ["verdicts.h"],
    textual_hdrs = ["verdicts.def"],
    deps = [
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "inline_asm",
    srcs = ["inline_asm.cc"],
    hdrs = ["inline_asm.h"],
    copts = ["-Os"],
    deps = [
        ":ir",
        "//src/support",
        "//third_party:absl",
    ],
)

# The printer and the parser.
cc_library(
    name = "text",
    srcs = [
        "parser.cc",
        "parser.h",
        "parser_function.cc",
        "printer.cc",
        "text_tokens.cc",
    ],
    hdrs = [
        "text.h",
        "text_pieces.h",
        "text_syntax.h",
        "text_tokens.h",
    ],
    # Only dumps and tests run this code, so its size matters more than its speed.
    copts = ["-Os"],
    deps = [
        ":ir",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = [
        "type_rules.cc",
        "verifier.cc",
    ],
    hdrs = [
        "type_rules.h",
        "verifier.h",
    ],
    copts = ["-Os"],
    deps = [
        ":ir",
        ":text",
        "//third_party:absl",
    ],
)
