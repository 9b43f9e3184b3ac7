"""Makes the package's static library from the archives that the command and the tests link too."""

def _static_library(ctx):
    linker_inputs = cc_common.merge_cc_infos(
        cc_infos = [dep[CcInfo] for dep in ctx.attr.deps],
    ).linking_context.linker_inputs.to_list()
    archives = [
        library.static_library or library.pic_static_library
        for linker_input in linker_inputs
        for library in linker_input.libraries
    ]
    compiler = ctx.attr._toolchain[cc_common.CcToolchainInfo].compiler_executable
    arguments = ctx.actions.args().add(compiler).add(ctx.outputs.out)

    # A cross build says where its Abseil is.
    arguments.add_all([flag for flag in ctx.fragments.cpp.linkopts if flag.startswith("-L")])
    arguments.add("-Wl,--whole-archive").add_all([a for a in archives if not a.is_source])
    arguments.add("-Wl,--no-whole-archive").add_all([a for a in archives if a.is_source])
    ctx.actions.run(
        executable = ctx.file._script,
        arguments = [arguments],
        inputs = depset(archives, transitive = [ctx.attr._toolchain.files]),
        outputs = [ctx.outputs.out],
        mnemonic = "SealLibrary",
        use_default_shell_env = True,
    )

    # GDB and the unwinder must still find their symbols in a program that links it.
    flags = cc_common.create_linker_input(
        owner = ctx.label,
        user_link_flags = depset([
            flag
            for linker_input in linker_inputs
            for flag in linker_input.user_link_flags
            if flag.startswith("-Wl,--export-dynamic-symbol")
        ]),
    )
    return [CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([flags])))]

static_library = rule(_static_library, fragments = ["cpp"], attrs = {
    "deps": attr.label_list(providers = [CcInfo]),
    "out": attr.output(mandatory = True),
    "_script": attr.label(default = Label("//tools/packaging:seal.sh"), allow_single_file = True),
    "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
})
