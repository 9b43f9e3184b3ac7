"""Makes the package's two libraries from the archives that the command and the tests link too.

A cc_binary can't be the shared one: Debian's static Abseil, which every target depends on, is not
position-independent.
"""

def _libraries(ctx):
    archives = [
        library.static_library or library.pic_static_library
        for linker_input in ctx.attr.dep[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]
    own = [archive for archive in archives if not archive.is_source]
    installed = [archive for archive in archives if archive.is_source]
    outputs = [ctx.outputs.static, ctx.outputs.shared]
    arguments = ctx.actions.args().add_all(outputs)
    arguments.add("--whole-archive").add_all(own).add("--no-whole-archive").add_all(installed)
    ctx.actions.run(
        executable = ctx.file.script,
        arguments = [arguments],
        inputs = archives,
        outputs = outputs,
        mnemonic = "LinkLibraries",
        use_default_shell_env = True,
    )

libraries = rule(_libraries, attrs = {
    "dep": attr.label(providers = [CcInfo], mandatory = True),
    "script": attr.label(allow_single_file = True, mandatory = True),
    "shared": attr.output(mandatory = True),
    "static": attr.output(mandatory = True),
})
