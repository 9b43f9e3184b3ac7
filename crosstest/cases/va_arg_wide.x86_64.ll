; The va_arg instruction on values of 16 bytes. The third i128 finds only one register left.

; Folds each argument x into a total, as 3 * total + x.
define internal i32 @fold(i32 %count, ...) noinline {
entry:
  %list = alloca [3 x i64], align 8
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %t2, %loop ]
  %v0 = va_arg ptr %list, i128
  %n0 = trunc i128 %v0 to i32
  %m0 = mul i32 %total, 3
  %t0 = add i32 %m0, %n0
  %v1 = va_arg ptr %list, x86_fp80
  %n1 = fptosi x86_fp80 %v1 to i32
  %m1 = mul i32 %t0, 3
  %t1 = add i32 %m1, %n1
  %v2 = va_arg ptr %list, <4 x i32>
  %n2 = extractelement <4 x i32> %v2, i32 3
  %m2 = mul i32 %t1, 3
  %t2 = add i32 %m2, %n2
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %t2
}

define i32 @main() {
  %total = call i32 (i32, ...) @fold(i32 9,
      i128 1, x86_fp80 0xK40008000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 3>,
      i128 4, x86_fp80 0xK4001A000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 6>,
      i128 7, x86_fp80 0xK40028000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 9>,
      i128 10, x86_fp80 0xK4002B000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 12>,
      i128 13, x86_fp80 0xK4002E000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 15>,
      i128 16, x86_fp80 0xK40038800000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 18>,
      i128 19, x86_fp80 0xK4003A000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 21>,
      i128 22, x86_fp80 0xK4003B800000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 24>,
      i128 25, x86_fp80 0xK4003D000000000000000, <4 x i32> <i32 0, i32 0, i32 0, i32 27>)
  %wrong = icmp ne i32 %total, -1698324546
  %r = zext i1 %wrong to i32
  ret i32 %r
}
