; The va_arg instruction, in registers and past them.

; Folds each argument x into a total, as 3 * total + x.
define internal i32 @fold(i32 %count, ...) noinline {
entry:
  %list = alloca [3 x i64], align 8
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %t2, %loop ]
  %v0 = va_arg ptr %list, i32
  %n0 = freeze i32 %v0
  %m0 = mul i32 %total, 3
  %t0 = add i32 %m0, %n0
  %v1 = va_arg ptr %list, i64
  %n1 = trunc i64 %v1 to i32
  %m1 = mul i32 %t0, 3
  %t1 = add i32 %m1, %n1
  %v2 = va_arg ptr %list, double
  %n2 = fptosi double %v2 to i32
  %m2 = mul i32 %t1, 3
  %t2 = add i32 %m2, %n2
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %t2
}

define i32 @main() {
  %total = call i32 (i32, ...) @fold(i32 10,
      i32 1, i64 2, double 3.0,
      i32 4, i64 5, double 6.0,
      i32 7, i64 8, double 9.0,
      i32 10, i64 11, double 12.0,
      i32 13, i64 14, double 15.0,
      i32 16, i64 17, double 18.0,
      i32 19, i64 20, double 21.0,
      i32 22, i64 23, double 24.0,
      i32 25, i64 26, double 27.0,
      i32 28, i64 29, double 30.0)
  %wrong = icmp ne i32 %total, 1389877883
  %r = zext i1 %wrong to i32
  ret i32 %r
}
