declare i8 @llvm.bswap.i8(i8)
define i8 @f(i8 %x) {
  %y = call i8 @llvm.bswap.i8(i8 %x)
  ret i8 %y
}
