; A variadic thunk, as C++ makes for a virtual function, passes on the arguments that it can't name.

@format = private constant [40 x i8] c"%d %d %d %d %d %g %g %g %g %g %g %g %g \00"
@expected = private constant [28 x i8] c"-1 2 3 4 5 1 2 3 4 5 6 7 8 \00"

declare i32 @sprintf(ptr, ptr, ...)
declare i32 @strcmp(ptr, ptr)

define internal i32 @thunk(ptr %out, ptr %format, ...) noinline "thunk" {
  ; This call overwrites the argument registers.
  %ignored = call i32 (ptr, ptr, ...) @sprintf(ptr %out, ptr @expected, i32 0, i32 0, double 0.0)
  %moved = getelementptr i8, ptr %out, i32 1
  %r = musttail call i32 (ptr, ptr, ...) @sprintf(ptr %moved, ptr %format, ...)
  ret i32 %r
}

define i32 @main() {
  %out = alloca [64 x i8]
  %n = call i32 (ptr, ptr, ...) @thunk(ptr %out, ptr @format, i32 -1, i32 2, i32 3, i32 4, i32 5,
      double 1.0, double 2.0, double 3.0, double 4.0, double 5.0, double 6.0, double 7.0, double 8.0)
  %text = getelementptr i8, ptr %out, i32 1
  %order = call i32 @strcmp(ptr %text, ptr @expected)
  %differs = icmp ne i32 %order, 0
  %r = zext i1 %differs to i32
  ret i32 %r
}
