"""Intrinsics that carry hints, or that reach the frame, the thread or the program's tables."""

from collections.abc import Iterator

from crosstest.suites.ops.operation import Operation, computed, intrinsic
from crosstest.suites.ops.types import I1, I32, I64
from crosstest.suites.ops.values import Input


def hints() -> Iterator[Operation]:
    """None of these may disturb the values around it."""
    statements = {
        "assume": "%test = icmp ule i32 0, %a\ncall void @llvm.assume(i1 %test)",
        "assume.bundle": 'call void @llvm.assume(i1 true) [ "align"(ptr %pa, i64 4) ]',
        "prefetch.read": "call void @llvm.prefetch(ptr null, i32 0, i32 3, i32 1)",
        "prefetch.write": "call void @llvm.prefetch(ptr %out, i32 1, i32 0, i32 1)",
        "fence.seq_cst": "fence seq_cst",
        "fence.acquire": "fence acquire",
        "fence.signal": 'fence syncscope("singlethread") seq_cst',
        "trap.not_reached": """%test = icmp eq i32 %a, 12345
            br i1 %test, label %trap, label %fine
            trap:
            call void @llvm.trap()
            unreachable
            fine:""",
    }
    for name, statement in statements.items():
        yield computed(name, [I32, I32], I32, f"{statement}\n%r = sub i32 %a, %b")
    yield computed("noalias.scope.decl", [I32], I32, """
        call void @llvm.experimental.noalias.scope.decl(metadata !2)
        %r = add i32 %a, 1""", helpers="!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = !{!1}")
    yield computed("expect", [I64], I64, intrinsic("expect", I64, "i64 %a", "i64 1"))
    yield computed("is.constant", [I32], I1, intrinsic("is.constant", I1, "i32 %a"))


def frames() -> Iterator[Operation]:
    yield computed("lifetime", [I64, I64], I64, """%first = alloca i64
        %second = alloca i64
        call void @llvm.lifetime.start(i64 8, ptr %first)
        store volatile i64 %a, ptr %first
        call void @llvm.lifetime.start(i64 8, ptr %second)
        store volatile i64 %b, ptr %second
        %x = load volatile i64, ptr %first
        call void @llvm.lifetime.end(i64 8, ptr %first)
        %y = load volatile i64, ptr %second
        call void @llvm.lifetime.end(i64 8, ptr %second)
        %r = sub i64 %x, %y""")
    # Without the restore, the loop would use far more stack than there is.
    yield computed("stacksave", [I64, Input(I32, (1, 3, 5000))], I64, """br label %loop
        loop:
        %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
        %saved = call ptr @llvm.stacksave()
        %array = alloca i64, i32 %b, align 32
        store volatile i64 %a, ptr %array
        %x = load volatile i64, ptr %array
        call void @llvm.stackrestore(ptr %saved)
        %next = add i32 %trip, 1
        %done = icmp eq i32 %next, 1000
        br i1 %done, label %exit, label %loop
        exit:
        %address = ptrtoint ptr %array to i64
        %misalignment = and i64 %address, 31
        %r = add i64 %x, %misalignment""")
    # The driver calls both builds from one place, and so with one return address.
    yield computed("returnaddress", [], I64, """%p = call ptr @llvm.returnaddress(i32 0)
        %r = ptrtoint ptr %p to i64""")
    yield computed("frameaddress", [], I1, """%local = alloca i64
        %p = call ptr @llvm.frameaddress(i32 0)
        %frame = ptrtoint ptr %p to i64
        %address = ptrtoint ptr %local to i64
        %distance = sub i64 %frame, %address
        %r = icmp ult i64 %distance, 4096""")


def tables() -> Iterator[Operation]:
    entries = ", ".join(f"""i32 trunc (i64 sub (i64 ptrtoint (ptr @entry{k} to i64),
        i64 ptrtoint (ptr @table to i64)) to i32)""" for k in range(3))
    yield computed("load.relative", [Input(I32, (0, 4, 8))], I32, """
        %p = call ptr @llvm.load.relative.i32(ptr @table, i32 %a)
        %r = load i32, ptr %p""", helpers="\n".join([
        f"@table = private unnamed_addr constant [3 x i32] [{entries}]",
        *(f"@entry{k} = private unnamed_addr constant i32 {111 * k + 5}" for k in range(3))]))
    yield computed("indirectbr", [Input(I32, (0, 1)), I32], I32, """
        %p = getelementptr ptr, ptr @labels, i32 %a
        %label = load ptr, ptr %p
        indirectbr ptr %label, [label %double, label %join]
        double:
        %twice = add i32 %b, %b
        br label %join
        join:
        %r = phi i32 [ %twice, %double ], [ %b, %entry ]""", helpers="""
        @labels = internal constant [2 x ptr] [ptr blockaddress(@op.indirectbr, %double),
            ptr blockaddress(@op.indirectbr, %join)]""")
    yield computed("constant_expression", [], I32, """%address = ptrtoint ptr @entry0 to i32
        %r = xor i32 %address, xor (i32 ptrtoint (ptr @entry0 to i32), i32 4)""")


def thread_locals() -> Iterator[Operation]:
    for name, kind in (("exported", "thread_local"), ("internal", "internal thread_local"),
                       ("initial_exec", "thread_local(initialexec)")):
        yield computed(f"threadlocal.{name}", [I64], I64, f"""
            %p = call ptr @llvm.threadlocal.address(ptr @{name})
            %old = load volatile i64, ptr %p
            store volatile i64 %a, ptr %p
            %new = load volatile i64, ptr %p
            store volatile i64 %old, ptr %p
            %r = sub i64 %new, %old""", helpers=f"@{name} = {kind} global i64 77")
