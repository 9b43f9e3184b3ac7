; llvm.stacksave and llvm.get.dynamic.area.offset add up to the last alloca, under which the
; arguments of calls lie.
@size = global i32 21

define void @takes_many(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i) {
  ret void
}

define i32 @main() {
  %bytes = load volatile i32, ptr @size
  %outer = call ptr @llvm.stacksave()
  %first = alloca i8, i32 %bytes, align 32
  store volatile i8 5, ptr %first
  %inner = call ptr @llvm.stacksave()
  %second = alloca i8, i32 %bytes
  call void @llvm.stackrestore(ptr %inner)
  call void @takes_many(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 -1, i64 -1, i64 -1)
  %saved = call ptr @llvm.stacksave()
  %offset = call WORD @llvm.get.dynamic.area.offset.WORD()
  %last = getelementptr i8, ptr %saved, WORD %offset
  %misplaced = icmp ne ptr %last, %first
  %kept = load volatile i8, ptr %first
  %lost = icmp ne i8 %kept, 5
  call void @llvm.stackrestore(ptr %outer)
  %wrong = or i1 %misplaced, %lost
  %status = zext i1 %wrong to i32
  ret i32 %status
}
