; A dispatch block is copied into each handler. The handler's flags come from comparing the last
; opcode, and must not answer the same comparison of the next one.
@program = internal constant [4 x { i32, ptr }] [
  { i32, ptr } { i32 9, ptr blockaddress(@interpret, %double) },
  { i32, ptr } { i32 4, ptr blockaddress(@interpret, %add) },
  { i32, ptr } { i32 9, ptr blockaddress(@interpret, %add) },
  { i32, ptr } { i32 6, ptr blockaddress(@interpret, %stop) }]

define i32 @interpret(ptr %first) noinline {
entry:
  br label %dispatch
dispatch:
  %at = phi ptr [ %first, %entry ], [ %after.double, %double ], [ %after.add, %add ]
  %total = phi i32 [ 2, %entry ], [ %doubled, %double ], [ %added, %add ]
  %operand = load i32, ptr %at
  %is_total = icmp eq i32 %operand, 9
  %value = select i1 %is_total, i32 %total, i32 %operand
  %field = getelementptr { i32, ptr }, ptr %at, i32 0, i32 1
  %handler = load ptr, ptr %field
  indirectbr ptr %handler, [label %double, label %add, label %stop]
double:
  %after.double = getelementptr { i32, ptr }, ptr %at, i32 1
  %doubled = select i1 %is_total, i32 40, i32 %value
  br label %dispatch
add:
  %after.add = getelementptr { i32, ptr }, ptr %at, i32 1
  %added = select i1 %is_total, i32 50, i32 %value
  br label %dispatch
stop:
  ret i32 %value
}

define i32 @main() {
  %result = call i32 @interpret(ptr @program)
  %status = sub i32 %result, 6
  ret i32 %status
}
