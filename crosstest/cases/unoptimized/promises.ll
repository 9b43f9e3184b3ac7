; Attributes and flags promise no more than they say. Each function returns true.
@buffer = global [64 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare ptr @strchr(ptr, i32) nobuiltin nounwind willreturn memory(read)

; Only a second return leads from the second store to the load.
define i1 @noalias_after_longjmp(ptr noalias %p) noinline {
  store i1 false, ptr %p
  %r = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %r, 0
  br i1 %is_first, label %first, label %second
first:
  store i1 true, ptr %p
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
second:
  %v = load i1, ptr %p
  ret i1 %v
}

define void @set_by_number(i64 %number) noinline nounwind memory(write, argmem: none) {
  %p = inttoptr i64 %number to ptr
  store i1 true, ptr %p
  ret void
}
define i1 @integer_argument() noinline {
  %x = alloca i1
  store i1 false, ptr %x
  %number = ptrtoint ptr %x to i64
  call void @set_by_number(i64 %number)
  %v = load i1, ptr %x
  ret i1 %v
}

define weak i1 @last(i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8,
                     ptr byval(i32) %p) nounwind willreturn memory(none) {
  %v = load i32, ptr %p
  %is_new = icmp eq i32 %v, 42
  ret i1 %is_new
}
define i1 @late_byval(ptr %p) noinline {
  store i32 42, ptr %p
  %v = call i1 @last(i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0,
                     i8 0, i8 0, i8 0, ptr byval(i32) %p)
  store i32 0, ptr %p
  ret i1 %v
}

define i1 @readable_null(ptr dereferenceable(4) %p) noinline null_pointer_is_valid {
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; In these two, the first result is poison and the second is not.
define i1 @wrapping_twin(ptr %p, i64 %i) noinline {
  %poison = getelementptr nuw i8, ptr %p, i64 %i
  %q = getelementptr i8, ptr %p, i64 %i
  %is_below = icmp ult ptr %q, %p
  ret i1 %is_below
}
define i1 @null_twin(ptr %p) noinline {
  %poison = call nonnull ptr @strchr(ptr %p, i32 1)
  %q = call ptr @strchr(ptr %p, i32 1)
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}

; The result has a bit for each that fails.
define i32 @main() noinline optnone {
  %x = alloca i32
  store i32 0, ptr %x
  %r0 = call i1 @null_twin(ptr %x)
  %r1 = call i1 @noalias_after_longjmp(ptr %x)
  %r2 = call i1 @integer_argument()
  %r3 = call i1 @late_byval(ptr %x)
  %r4 = call i1 @readable_null(ptr null)
  %r5 = call i1 @wrapping_twin(ptr %x, i64 -1)
  %v0 = insertelement <6 x i1> poison, i1 %r0, i32 0
  %v1 = insertelement <6 x i1> %v0, i1 %r1, i32 1
  %v2 = insertelement <6 x i1> %v1, i1 %r2, i32 2
  %v3 = insertelement <6 x i1> %v2, i1 %r3, i32 3
  %v4 = insertelement <6 x i1> %v3, i1 %r4, i32 4
  %v5 = insertelement <6 x i1> %v4, i1 %r5, i32 5
  %passes = bitcast <6 x i1> %v5 to i6
  %failures = xor i6 %passes, -1
  %status = zext i6 %failures to i32
  ret i32 %status
}
