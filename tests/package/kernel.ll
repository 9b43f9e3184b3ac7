define i32 @Gcd(i32 %x, i32 %y) {
entry:
  br label %test
test:
  %a = phi i32 [%x, %entry], [%b, %step]
  %b = phi i32 [%y, %entry], [%rest, %step]
  %is_done = icmp eq i32 %b, 0
  br i1 %is_done, label %done, label %step
step:
  %rest = urem i32 %a, %b
  br label %test
done:
  ret i32 %a
}
