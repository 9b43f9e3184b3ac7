; A fold that follows operands would never end.
define i32 @f() {
  %x = add i32 %y, 1
  %y = add i32 %x, 1
  ret i32 %y
}
