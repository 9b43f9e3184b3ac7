; -2.5 * 255.5 lies halfway between two halves. The least addend breaks the tie, but a float loses it.

@addend = internal global half 0xH0001

define i32 @main() {
  %addend = load volatile half, ptr @addend
  %sum = call half @llvm.fma(half -2.5, half 255.5, half %addend)
  %wrong = fcmp une half %sum, -638.5
  %r = zext i1 %wrong to i32
  ret i32 %r
}
