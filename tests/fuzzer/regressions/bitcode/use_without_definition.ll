; Only one path defines %x.
define i128 @f(ptr %p, i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = load i128, ptr %p
  br label %b
b:
  ret i128 %x
}
