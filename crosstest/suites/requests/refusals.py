"""Requests that end in a message, or that only IR can make."""

from collections.abc import Iterator

from crosstest.runner.suite import Test
from crosstest.suites.command import Shell, expect, expect_match, shell_test
from devkit.compilers.targets import Target

_NOTICES = """
declare void @wrong() "dontcall-error"="too\\0Abig"
declare void @odd() "dontcall-warn"="rather big"
define void @first() {
  call void @odd()
  call void @odd()
  br i1 CONDITION, label %call, label %done
call:
  call void @wrong()
  br label %done
done:
  ret void
}
define void @second() {
  tail call void @odd()
  ret void
}
"""


def _passing(vector: str, attributes: str) -> str:
    return f"define {vector} @f({vector} %a, {vector} %b) {attributes} {{\nret {vector} %b\n}}"


def a_surviving_call_gets_its_error_or_warning(shell: Shell) -> None:
    shell.add_module("b.bc", _NOTICES.replace("CONDITION", "true"))
    shell.fails(r"in function 'first': it calls 'wrong', .* error 'too\\nbig'", "b.bc")
    shell.add_module("b.bc", _NOTICES.replace("CONDITION", "false"))
    for threads in 1, 2:
        _, messages = shell.exits(0, "b.bc", f"--threads={threads}")
        expect(messages.splitlines(),
               [f"floe: warning: in function '{name}': it calls 'odd', which is declared with the "
                "warning 'rather big'" for name in ("first", "second")], "the warnings")


def warnings_are_few_and_short_however_many_calls_there_are(shell: Shell) -> None:
    names = [f"{i}{'x' * 2000}" for i in range(20)]
    calls = "".join(f'call void @"f{name}"()\n' for name in names)
    shell.add_module("b.bc", "".join([
        *(f'declare void @"f{name}"() "dontcall-warn"="same"\n' for name in names),
        *(f"define void @g{i}() {{\n{calls}ret void\n}}\n" for i in range(70))]))
    lines = shell.exits(0, "b.bc")[1].splitlines()
    expect(len(set(lines)), 16 * 64, "the number of warnings")
    expect(max(map(len, lines)) < 1000, True, "whether they are short")


def a_distinct_node_asks_as_any_other_does(shell: Shell) -> None:
    shell.add_module("b.bc", '!llvm.module.flags = !{!0}\n!0 = distinct !{i32 4, !"kcfi", i32 1}')
    shell.fails("-fsanitize=kcfi", "b.bc")


def only_a_definition_is_refused_for_what_its_body_needs(shell: Shell) -> None:
    for attribute, naming in (("naked", "naked"), ("safestack", "-fsanitize=safe-stack"),
                              ('"interrupt"="IRQ"', "interrupt"), ('gc "ocaml"', "collector")):
        shell.add_module("b.bc", f"define void @f() {attribute} {{\nunreachable\n}}")
        shell.fails(f"unsupported .*{naming}", "b.bc")
        shell.add_module("b.bc", f"declare void @f() {attribute}\n"
                         "define void @g() {\ncall void @f()\nret void\n}")
        shell.object(name="b.bc")


def a_withdrawn_or_unknown_request_is_ignored(shell: Shell) -> None:
    plain = "define void @f() ATTRIBUTES {\nret void\n}\n"
    shell.add_module("b.bc", plain.replace("ATTRIBUTES", ""))
    expected = shell.object(name="b.bc")
    shell.add_module("b.bc", plain.replace(
        "ATTRIBUTES", '"patchable-function-entry"="0" "function-instrument"="xray-never" '
        '"use-soft-float"="false" "made-up"="true" "target-features"="-retpoline,+made-up"')
        + '!llvm.module.flags = !{!0, !1}\n!0 = !{i32 4, !"kcfi", i32 0}\n'
        '!1 = !{i32 1, !"made-up", i32 1}')
    expect(shell.object(name="b.bc"), expected, "the object")


def a_feature_is_refused_on_the_command_line_too(shell: Shell) -> None:
    shell.fails("-mretpoline", "a.bc", "-mattr=+retpoline")


def a_helper_is_named_as_in_c(shell: Shell) -> None:
    def trapping(names: list[str]) -> str:
        calls = "".join(f'call void @llvm.debugtrap() "trap-func-name"="{n}"\n' for n in names)
        return f"define void @f() {{\n{calls}ret void\n}}"

    shell.add_module("b.bc", trapping([f"trap{i}" for i in range(16)]))
    expect_match(shell.text("-O0", name="b.bc"), r"\t(call|bl) trap15")
    shell.add_module("b.bc", trapping([f"trap{i}" for i in range(17)]))
    shell.fails("number of trap functions", "b.bc")
    shell.add_module("b.bc", trapping([r"a\0A.byte 0"]))
    shell.fails("name of a trap function", "b.bc")
    shell.add_module("b.bc", '!llvm.module.flags = !{!0}\n'
                     '!0 = !{i32 1, !"stack-protector-guard-symbol", !"a b"}')
    shell.fails("stack-protector-guard-symbol", "b.bc")


def linker_options_get_their_section(shell: Shell) -> None:
    shell.add_module("b.bc", '!llvm.linker.options = !{!0}\n!0 = !{!"key", !"value"}')
    expect(b".linker-options" in shell.object(name="b.bc"), True, "whether it has the section")
    expect(b"key\0value\0" in shell.object(name="b.bc"), True, "whether it has the option")


def an_absolute_symbol_is_not_reached_by_its_distance(shell: Shell) -> None:
    shell.add_module("b.bc", "@a = external hidden global i8, !absolute_symbol !{i64 -1, i64 -1}\n"
                     "define ptr @f() {\nret ptr @a\n}")
    expect_match(shell.text(name="b.bc"), "a@GOTPCREL")


def a_processor_never_changes_how_vectors_are_passed(shell: Shell) -> None:
    is_x86 = shell.floe.target.architecture == "x86_64"
    vector, lesser, greater, moved = (("<8 x i32>", "x86-64", "haswell", r"%xmm2, %xmm0") if is_x86
                                      else ("<4 x i32>", "generic", "cortex-a15", r"\bsp\b"))
    shell.add_module("b.bc", _passing(vector, f'"target-cpu"="{lesser}"'))
    expect_match(shell.text(f"-mcpu={greater}", name="b.bc"), moved)
    shell.add_module("b.bc", _passing(vector, f'"target-cpu"="{greater}"'))
    expect_match(shell.text(name="b.bc"), moved, matches=False)
    shell.fails("vector register that -mcpu", "b.bc", f"-mcpu={lesser}")


def a_vector_for_a_zmm_register_is_refused(shell: Shell) -> None:
    for attributes, flags in (('"target-features"="+avx512f"', ()), ("", ("-mcpu=znver4",)),
                              ('"target-cpu"="skylake-avx512"', ("-mcpu=haswell",))):
        shell.add_module("b.bc", _passing("<16 x float>", attributes))
        shell.fails("512 bits.*-mavx512f", "b.bc", *flags)


def an_interrupt_handler_is_refused(shell: Shell) -> None:
    shell.add_module("b.bc", "define x86_intrcc void @f(ptr byval(i64) %frame) {\nret void\n}")
    shell.fails(r"__attribute__\(\(interrupt\)\)", "b.bc")


def a_type_is_refused_without_its_registers(shell: Shell) -> None:
    for type_, features, naming in (("x86_fp80", "-x87", "-mno-80387"),
                                    ("fp128", "-sse", "-mno-sse"),
                                    ("float", "+soft-float", "-mgeneral-regs-only")):
        shell.add_module("b.bc", _passing(type_, f'"target-features"="{features}"'))
        shell.fails(naming, "b.bc", "-mcpu=haswell")


_ANYWHERE = (a_surviving_call_gets_its_error_or_warning,
             warnings_are_few_and_short_however_many_calls_there_are,
             a_distinct_node_asks_as_any_other_does,
             only_a_definition_is_refused_for_what_its_body_needs,
             a_withdrawn_or_unknown_request_is_ignored,
             a_feature_is_refused_on_the_command_line_too, linker_options_get_their_section,
             a_helper_is_named_as_in_c, a_processor_never_changes_how_vectors_are_passed)
_ON_X86 = (an_absolute_symbol_is_not_reached_by_its_distance,
           a_vector_for_a_zmm_register_is_refused, an_interrupt_handler_is_refused,
           a_type_is_refused_without_its_registers)


def tests(target: Target) -> Iterator[Test]:
    yield from map(shell_test, _ANYWHERE + (_ON_X86 if target.architecture == "x86_64" else ()))
