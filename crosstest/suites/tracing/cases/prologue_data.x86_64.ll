; Prologue data runs, so its function is not inlined. This is `inc %edi`.
define internal i32 @next(i32 %x) prologue <{ i8, i8 }> <{ i8 255, i8 199 }> {
  ret i32 %x
}

; The form of -fsanitize=function in clang 15 and 16: a jump over the distance to a pointer.
@proxy = private constant ptr @address
define internal i32 @checked() !func_sanitize !{i32 846595819, ptr @proxy} {
  ret i32 10
}
@address = internal global ptr @checked

define i32 @main() {
  %f = load volatile ptr, ptr @address
  %field = getelementptr i8, ptr %f, i32 4
  %distance = load i32, ptr %field
  %proxy = getelementptr i8, ptr %f, i32 %distance
  %type = load ptr, ptr %proxy
  %is_right = icmp eq ptr %type, @address
  %ten = call i32 %f()
  %eleven = call i32 @next(i32 %ten)
  %difference = sub i32 %eleven, 11
  %status = select i1 %is_right, i32 %difference, i32 100
  ret i32 %status
}
