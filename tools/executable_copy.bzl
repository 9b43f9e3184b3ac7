"""A rule that gives an executable another place under bazel-bin."""

def _executable_copy(ctx):
    copy = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = [ctx.executable.src],
        outputs = [copy],
        arguments = [ctx.executable.src.path, copy.path],
        command = 'cp "$1" "$2"',
    )
    return DefaultInfo(executable = copy)

# A genrule can't do this, as its output may not have the rule's own name.
executable_copy = rule(
    _executable_copy,
    attrs = {"src": attr.label(executable = True, cfg = "target", mandatory = True)},
    executable = True,
)
