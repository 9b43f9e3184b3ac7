; Prefix data ends at the entry, starts at the function's alignment, and may hold a distance.
@target = internal global i32 77

define internal i32 @f() align 32 prefix <{ i32, i32, i32 }> <{ i32 5,
    i32 add (i32 trunc (i64 sub (i64 ptrtoint (ptr @target to i64), i64 ptrtoint (ptr @f to i64)) to i32), i32 8), i32 6 }> {
  ret i32 1
}

@address = internal global ptr @f

define i32 @main() {
  %f = load volatile ptr, ptr @address
  %start = getelementptr i32, ptr %f, i32 -3
  %words = load <3 x i32>, ptr %start, align 4
  %first = extractelement <3 x i32> %words, i32 0
  %biased = extractelement <3 x i32> %words, i32 1
  %last = extractelement <3 x i32> %words, i32 2
  %distance = sub i32 %biased, 8
  %target = getelementptr i8, ptr %f, i32 %distance
  %value = load i32, ptr %target
  %result = call i32 %f()
  %number = ptrtoint ptr %start to i32
  %misalignment = and i32 %number, 31
  %a = add i32 %first, %last
  %b = add i32 %value, %result
  %c = mul i32 %a, %b
  %d = add i32 %c, %misalignment
  %wrong = icmp ne i32 %d, 858
  %status = zext i1 %wrong to i32
  ret i32 %status
}
