; Checks the intrinsics that set the rounding mode, and that save and restore the environment.
declare i32 @fetestexcept(i32)

; Two quotients whose last bits tell the four modes apart: 0 to 3 for zero, down, up and nearest.
define i32 @observed() noinline strictfp {
  %plus = call float @llvm.experimental.constrained.fdiv(float 1.0, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %minus = call float @llvm.experimental.constrained.fdiv(float -1.0, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %plus.bits = bitcast float %plus to i32
  %minus.bits = bitcast float %minus to i32
  %plus.last = and i32 %plus.bits, 1
  %minus.last = and i32 %minus.bits, 1
  %twice = shl i32 %plus.last, 1
  %r = or i32 %twice, %minus.last
  ret i32 %r
}

; Appends a hexadecimal digit: the mode as it is read, and then as it is observed.
define i32 @note(i32 %trace) noinline strictfp {
  %read = call i32 @llvm.get.rounding()
  %seen = call i32 @observed()
  %old = shl i32 %trace, 4
  %high = shl i32 %read, 2
  %digit = or i32 %high, %seen
  %r = or i32 %old, %digit
  ret i32 %r
}

define i32 @set(i32 %trace, i32 %mode) noinline strictfp {
  call void @llvm.set.rounding(i32 %mode)
  %r = call i32 @note(i32 %trace)
  ret i32 %r
}

define i32 @main() strictfp {
  %t1 = call i32 @set(i32 0, i32 3)
  %environment = call i256 @llvm.get.fpenv()
  %t2 = call i32 @set(i32 %t1, i32 2)
  %modes = call i64 @llvm.get.fpmode()
  %t3 = call i32 @set(i32 %t2, i32 0)
  %t4 = call i32 @set(i32 %t3, i32 1)
  call void @llvm.set.fpenv(i256 %environment)
  %t5 = call i32 @note(i32 %t4)
  call void @llvm.reset.fpmode()
  %t6 = call i32 @note(i32 %t5)
  call void @llvm.set.fpmode(i64 %modes)
  %t7 = call i32 @note(i32 %t6)
  call void @llvm.set.rounding(i32 0)
  %kept = call i32 @fetestexcept(i32 -1)
  call void @llvm.reset.fpenv()
  %cleared = call i32 @fetestexcept(i32 -1)
  %t8 = call i32 @note(i32 %t7)

  %modes.wrong = icmp ne i32 %t8, u0xDA07D7A7
  %lost = icmp eq i32 %kept, 0
  %left = icmp ne i32 %cleared, 0
  %unless.lost = select i1 %left, i32 3, i32 0
  %unless.wrong = select i1 %lost, i32 2, i32 %unless.lost
  %status = select i1 %modes.wrong, i32 1, i32 %unless.wrong
  ret i32 %status
}
