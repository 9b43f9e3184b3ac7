"""Selects, phis and switches."""

from collections.abc import Iterator, Sequence

from crosstest.suites.ops.operation import Operation, Shape, computed
from crosstest.suites.ops.types import I1, I8, I32, Type
from crosstest.suites.ops.values import Input, edge_values, seeded, wrapped


def _selects(t: Type) -> Iterator[Operation]:
    for condition in dict.fromkeys([I1, t.mask]):
        name, select = f"select.by_{condition.name}", f"%r = select {condition} %c, {t} "
        for shape in (Shape.REGISTER, Shape.MEMORY, Shape.UPDATE):
            yield computed(name, [t, t, condition], t, f"{select}%a, {t} %b", shape)
        arms = {"a": "%a", "zero": "zeroinitializer", "one": t.constant(1), "ones": t.constant(-1),
                "top": t.constant(t.sign_bit), "nine": t.constant(9)}
        pairs = (("a", "zero"), ("zero", "a"), ("ones", "a"), ("one", "zero"), ("zero", "one"),
                 ("ones", "zero"), ("nine", "one"), ("top", "nine"))
        for yes, no in pairs:
            yield computed(f"{name}.{yes}.{no}", [t, t, condition], t,
                           f"{select}{arms[yes]}, {t} {arms[no]}")


def _phis(t: Type) -> Iterator[Operation]:
    constant = t.constant(*reversed(edge_values(t)))
    for name, other in (("value", "%b"), ("constant", constant)):
        yield computed(f"phi.critical_edge.{name}", [t, t, I1], t, f"""
            br i1 %c, label %side, label %join
            side:
            br label %join
            join:
            %r = phi {t} [ %a, %side ], [ {other}, %entry ]""")
    # The exit reads a phi whose next value is already computed, and the phis form a cycle.
    yield computed("phi.rotation", [t, t, Input(I8, tuple(range(5)))], t, f"""br label %loop
        loop:
        %trip = phi i8 [ 0, %entry ], [ %next, %loop ]
        %r = phi {t} [ %a, %entry ], [ %y, %loop ]
        %y = phi {t} [ %b, %entry ], [ %z, %loop ]
        %z = phi {t} [ {constant}, %entry ], [ %r, %loop ]
        %next = add i8 %trip, 1
        %done = icmp eq i8 %trip, %c
        br i1 %done, label %exit, label %loop
        exit:""")


def data_flow(t: Type) -> Iterator[Operation]:
    yield from _selects(t)
    yield from _phis(t)
    yield computed("freeze", [t], t, f"%r = freeze {t} %a")


def _switch(name: str, t: Type, labels: Sequence[int], targets: int, total: bool) -> Operation:
    """The labels share `targets` blocks. In a total switch the default is unreachable."""
    labels = wrapped(t, labels)
    targets = min(targets, len(labels))
    noise = seeded(name)
    cases = "\n".join(f"{t} {t.constant(label)}, label %case{noise.randrange(targets)}"
                      for label in labels)
    blocks = "".join(f"case{k}:\nbr label %join\n" for k in range(targets))
    incoming = [f"[ {100 + k}, %case{k} ]" for k in range(targets)]
    if total:
        values = labels
    else:
        incoming.append("[ -1, %entry ]")
        # A label plus a high bit must not pass for the label.
        near = (label + step for label in labels for step in (-1, 0, 1, t.sign_bit, 1 << 32))
        values = wrapped(t, [*edge_values(t), *near])
    return computed(f"switch.{name}{'.total' if total else ''}", [Input(t, values)], I32, f"""
        switch {t} %a, label %{'never' if total else 'join'} [\n{cases}\n]
        {blocks}never:
        unreachable
        join:
        %r = phi i32 {', '.join(incoming)}""")


def switches(t: Type) -> Iterator[Operation]:
    layouts: dict[str, tuple[Sequence[int], int]] = {
        "single": ([5], 1),
        "dense": (range(20), 20),
        "holes": ([label for label in range(40, 90) if label % 7], 12),
        "across_zero": (range(-6, 7), 13),
        "across_sign": (range(t.sign_bit - 6, t.sign_bit + 6), 12),
        "every_byte": (range(256), 30),
        "bits": ([0, 9, 10, 13, 31, 32, 47, 63], 2),
        "offset_bits": ([65, 69, 73, 79, 85, 97, 101, 105, 111, 117], 1),
        "range": (range(48, 58), 1),
        "sparse": (edge_values(t), 9),
        "clusters": ([*range(8), *range(1000, 1010), 5000, *range(-2**31 - 4, -2**31 + 4)], 14),
    }
    for name, (labels, targets) in layouts.items():
        for total in (False, True):
            yield _switch(name, t, labels, targets, total)
