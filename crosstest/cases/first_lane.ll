; Checks llvm.experimental.cttz.elts, which the vectoriser makes for loops that search.

define i32 @main() {
  %at = alloca <16 x i8>
  store volatile <16 x i8> <i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0,
                            i8 0, i8 4, i8 0, i8 7, i8 0, i8 7, i8 0, i8 0>, ptr %at
  %bytes = load volatile <16 x i8>, ptr %at
  %sevens = icmp eq <16 x i8> %bytes, splat (i8 7)
  %fives = icmp eq <16 x i8> %bytes, splat (i8 5)
  %nonzero = call i32 @llvm.experimental.cttz.elts.i32.v16i8(<16 x i8> %bytes, i1 false)
  %seven = call i32 @llvm.experimental.cttz.elts.i32.v16i1(<16 x i1> %sevens, i1 true)
  %none = call i32 @llvm.experimental.cttz.elts.i32.v16i1(<16 x i1> %fives, i1 false)
  %a = xor i32 %nonzero, 9
  %b = xor i32 %seven, 11
  %c = xor i32 %none, 16
  %ab = or i32 %a, %b
  %wrong = or i32 %ab, %c
  ret i32 %wrong
}
