; llvm.memcpy.inline and llvm.memset.inline never call the library, whatever their size.
@from = global [1200 x i8] zeroinitializer
@to = global [1200 x i8] zeroinitializer
@nothing = global i32 0
@odd = global i32 1037

define ptr @memcpy(ptr %to, ptr %from, i32 %size) {
  call void @llvm.trap()
  unreachable
}

define ptr @memset(ptr %to, i32 %byte, i32 %size) {
  call void @llvm.trap()
  unreachable
}

; The sum of each byte times its place, from 1.
define i32 @weigh() noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i8, ptr @to, i32 %i
  %byte = load i8, ptr %at
  %word = zext i8 %byte to i32
  %next = add i32 %i, 1
  %term = mul i32 %word, %next
  %more = add i32 %sum, %term
  %again = icmp ult i32 %next, 1200
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

define i32 @main() {
  %zero = load volatile i32, ptr @nothing
  %size = load volatile i32, ptr @odd
  call void @llvm.memset.inline.p0.i32(ptr @from, i8 1, i32 1100, i1 false)
  call void @llvm.memset.inline.p0.i32(ptr @from, i8 2, i32 %size, i1 false)
  call void @llvm.memset.inline.p0.i32(ptr @from, i8 9, i32 %zero, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i32(ptr @to, ptr null, i32 %zero, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i32(ptr @to, ptr @from, i32 1051, i1 false)
  ; 1,037 twos and 14 ones.
  %first = call i32 @weigh()
  %rest = getelementptr i8, ptr @from, i32 1000
  %less = sub i32 %size, 930
  call void @llvm.memcpy.inline.p0.p0.i32(ptr @to, ptr %rest, i32 %less, i1 true)
  ; The first 107 are now 37 twos, 63 ones and 7 zeros.
  %second = call i32 @weigh()
  %first.wrong = icmp ne i32 %first, 1091029
  %second.wrong = icmp ne i32 %second, 1085226
  %wrong = or i1 %first.wrong, %second.wrong
  %status = zext i1 %wrong to i32
  ret i32 %status
}
