; The invoke's block dominates the use, but its result exists only if it returns.
declare i32 @g()
define i32 @f() personality ptr @g {
  %x = invoke i32 @g() to label %done unwind label %pad
pad:
  %both = landingpad {ptr, i32} cleanup
  br label %done
done:
  ret i32 %x
}
