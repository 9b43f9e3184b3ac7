; Atomic loads and stores of 16 bytes, without libatomic.

@cell = internal global i128 0, align 16

define i32 @main() "target-features"="+cx16" {
  %zero = load atomic i128, ptr @cell acquire, align 16
  store atomic fp128 0xL00000000000000050000000000000007, ptr @cell release, align 16
  %stored = load atomic i128, ptr @cell seq_cst, align 16
  %kept = load i128, ptr @cell
  %sum = add i128 %zero, %stored
  %both = add i128 %sum, %kept
  %wrong = icmp ne i128 %both, u0xe000000000000000a
  %r = zext i1 %wrong to i32
  ret i32 %r
}
