; A way that is never taken may name a symbol that doesn't exist.

declare i32 @missing()

define i32 @main() {
entry:
  br i1 false, label %dead, label %next
dead:
  %lost = call i32 @missing()
  br label %next
next:
  %status = phi i32 [0, %entry], [%lost, %dead]
  br i1 true, label %done, label %dead
done:
  ret i32 %status
}
