"""The rule behind floe_object."""

def _floe_object(ctx):
    output = ctx.actions.declare_file(ctx.label.name + ".o")

    # Bazel 4 would look on PATH for a command that lies at the workspace's root.
    command = ctx.executable.floe
    if not command.dirname.strip("."):
        command = ctx.actions.declare_file(ctx.label.name + ".floe")
        ctx.actions.symlink(output = command, target_file = ctx.executable.floe, is_executable = True)

    # The action reads the command and the bitcode, and has no environment. Bazel gives it one core.
    ctx.actions.run(
        executable = command,
        arguments = ["--threads=1"] + ctx.attr.flags + [ctx.file.src.path, "-o", output.path],
        inputs = [ctx.file.src],
        outputs = [output],
        mnemonic = "FloeTranslate",
        progress_message = "Translating " + ctx.file.src.short_path,
    )
    return DefaultInfo(files = depset([output]))

def floe_object_rule(cfg):
    """Makes the rule. `cfg` is the configuration in which Bazel builds the command."""
    return rule(_floe_object, attrs = {
        "flags": attr.string_list(doc = "The command's flags, such as -O0 or -mcpu=znver3."),
        "floe": attr.label(
            doc = "The command, if not the one built from source.",
            default = Label("//tools/floe"),
            allow_single_file = True,
            executable = True,
            cfg = cfg,
        ),
        "src": attr.label(doc = "The bitcode.", allow_single_file = True, mandatory = True),
    })
