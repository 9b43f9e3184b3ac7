; Checks several indirect jumps that share their targets, with phis that swap on the way and a value
; that lives through them all, across a call.
@program = constant [6 x ptr] [
  ptr blockaddress(@run, %add), ptr blockaddress(@run, %swap), ptr blockaddress(@run, %swap),
  ptr blockaddress(@run, %add), ptr blockaddress(@run, %swap), ptr blockaddress(@run, %done)]
@seed = global i32 7

define i32 @sum(i32 %a, i32 %b) noinline {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @run(i32 %x) noinline {
entry:
  %kept = mul i32 %x, 1000
  %first = load ptr, ptr @program
  indirectbr ptr %first, [label %add, label %swap]
add:
  %add.pc = phi i32 [ 1, %entry ], [ %add.next, %add ], [ %swap.next, %swap ]
  %add.a = phi i32 [ %x, %entry ], [ %total, %add ], [ %swap.b, %swap ]
  %add.b = phi i32 [ 3, %entry ], [ %add.b, %add ], [ %swap.a, %swap ]
  %total = call i32 @sum(i32 %add.a, i32 %add.b)
  %add.at = getelementptr ptr, ptr @program, i32 %add.pc
  %add.to = load ptr, ptr %add.at
  %add.next = add i32 %add.pc, 1
  indirectbr ptr %add.to, [label %add, label %swap, label %done]
swap:
  %swap.pc = phi i32 [ 1, %entry ], [ %add.next, %add ], [ %swap.next, %swap ]
  %swap.a = phi i32 [ %x, %entry ], [ %total, %add ], [ %swap.b, %swap ]
  %swap.b = phi i32 [ 3, %entry ], [ %add.b, %add ], [ %swap.a, %swap ]
  %swap.at = getelementptr ptr, ptr @program, i32 %swap.pc
  %swap.to = load ptr, ptr %swap.at
  %swap.next = add i32 %swap.pc, 1
  indirectbr ptr %swap.to, [label %add, label %swap, label %done]
done:
  %result = phi i32 [ 0, %add ], [ %swap.a, %swap ]
  %answer = add i32 %result, %kept
  ret i32 %answer
}

define i32 @main() {
  %seed = load volatile i32, ptr @seed
  %answer = call i32 @run(i32 %seed)
  %wrong = icmp ne i32 %answer, 7013
  %status = zext i1 %wrong to i32
  ret i32 %status
}
