; A life that begins at a select may be any variable's, so none of them may share a slot.
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define void @set(ptr %p, i32 %v) noinline {
  store volatile i32 %v, ptr %p
  ret void
}

define i32 @f(i1 %c) noinline {
  %a = alloca [4 x i32]
  %b = alloca [4 x i32]
  %d = alloca [4 x i32]
  call void @llvm.lifetime.start.p0(i64 16, ptr %a)
  call void @set(ptr %a, i32 9)
  call void @llvm.lifetime.end.p0(i64 16, ptr %a)
  %p = select i1 %c, ptr %a, ptr %d
  call void @llvm.lifetime.start.p0(i64 16, ptr %p)
  call void @llvm.lifetime.start.p0(i64 16, ptr %b)
  call void @set(ptr %p, i32 0)
  call void @set(ptr %b, i32 1)
  %v = load volatile i32, ptr %p
  ret i32 %v
}

define i32 @main() {
  %r = call i32 @f(i1 true)
  ret i32 %r
}
