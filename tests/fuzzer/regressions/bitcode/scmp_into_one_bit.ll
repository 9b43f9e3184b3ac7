declare i1 @llvm.scmp.i1.i8(i8, i8)
define i1 @f(i8 %x) {
  %y = call i1 @llvm.scmp.i1.i8(i8 %x, i8 1)
  ret i1 %y
}
