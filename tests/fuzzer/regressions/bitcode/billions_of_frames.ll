; Each level is a load.
define ptr @f() {
  %frame = call ptr @llvm.frameaddress.p0(i32 2000000000)
  ret ptr %frame
}
