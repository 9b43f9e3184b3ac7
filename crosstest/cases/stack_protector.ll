; Overflows a variable by one byte under each level of protection, and counts the frames that notice.

@escape = internal global [64 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define void @__stack_chk_fail() {
  call void @_longjmp(ptr @escape, i32 1)
  unreachable
}

define internal void @fill(ptr %p, i32 %n) noinline {
  call void @llvm.memset(ptr %p, i8 65, i32 %n, i1 true)
  ret void
}

; The array lies next to the canary, wherever it is declared and however often it is used.
define internal void @array(i32 %n) ssp {
  %before = alloca i64, align 8
  %text = alloca { [16 x i8] }, align 8
  %large = alloca <32 x i8>, align 8
  call void @fill(ptr %before, i32 8)
  call void @fill(ptr %large, i32 32)
  call void @fill(ptr %text, i32 16)
  call void @fill(ptr %text, i32 %n)
  ret void
}

define internal void @scalar(i32 %n) sspstrong {
  %x = alloca i128, align 8
  call void @fill(ptr %x, i32 %n)
  ret void
}

define internal void @nothing(i32 %n) {
  ret void
}

define internal void @jumping(i32 %n) sspreq {
  %x = alloca i128, align 8
  call void @fill(ptr %x, i32 %n)
  musttail call void @nothing(i32 %n)
  ret void
}

define internal i32 @is_caught(ptr %function, i32 %n) {
  %again = call i32 @_setjmp(ptr @escape) returns_twice
  %first = icmp eq i32 %again, 0
  br i1 %first, label %run, label %done
run:
  call void %function(i32 %n)
  br label %done
done:
  ret i32 %again
}

; 0 if the function survives filling its variable, and not one byte more.
define internal i32 @check(ptr %function) {
  %within = call i32 @is_caught(ptr %function, i32 16)
  %beyond = call i32 @is_caught(ptr %function, i32 17)
  %missed = xor i32 %beyond, 1
  %wrong = or i32 %within, %missed
  ret i32 %wrong
}

define i32 @main() {
  %a = call i32 @check(ptr @array)
  %b = call i32 @check(ptr @scalar)
  %c = call i32 @check(ptr @jumping)
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
