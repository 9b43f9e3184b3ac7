; Loops that are easy to rewrite wrongly, in shapes that clang doesn't give.

%six = type {i32, i32, i32, i32, i32, i32}

@marks = global [40 x i32] zeroinitializer
@chosen = global [40 x i8] zeroinitializer

; An aggregate is no lane of a vector, and doesn't fit a register.
define void @store_aggregates(ptr noalias %one, ptr noalias %each, %six %value, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store %six %value, ptr %one
  %at = getelementptr %six, ptr %each, i32 %i
  store %six %value, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter wraps, so it is poison in the third round. Nothing is chosen, so no branch sees
; that, and nothing may be concluded from a test of it before the inner loop.
define i32 @branch_on_poison(i32 %limit, i32 %rounds, i64 %n) noinline {
entry:
  br label %outer
outer:
  %counter = phi i32 [2147483646, %entry], [%raised, %after]
  %left = phi i32 [%rounds, %entry], [%fewer, %after]
  br label %inner
inner:
  %i = phi i64 [0, %outer], [%next, %latch]
  %flag_at = getelementptr i8, ptr @chosen, i64 %i
  %flag = load i8, ptr %flag_at
  %is_chosen = icmp ne i8 %flag, 0
  br i1 %is_chosen, label %test, label %other
test:
  %is_low = icmp slt i32 %counter, %limit
  br i1 %is_low, label %clear, label %latch
clear:
  store i8 0, ptr %flag_at
  br label %latch
other:
  %mark_at = getelementptr i32, ptr @marks, i64 %i
  %mark = load i32, ptr %mark_at
  %small = and i32 %mark, 255
  %is_below = icmp slt i32 %small, %limit
  %one = zext i1 %is_below to i32
  %sum = add i32 %mark, %one
  store i32 %sum, ptr %mark_at
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %inner, label %after
after:
  %raised = add nsw i32 %counter, 1
  %fewer = add i32 %left, -1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %outer, label %done
done:
  %result = load i32, ptr @marks
  ret i32 %result
}

define i32 @main() {
  %one = alloca %six
  %each = alloca [20 x %six]
  call void @store_aggregates(ptr %one, ptr %each,
                              %six {i32 1, i32 2, i32 3, i32 4, i32 5, i32 6}, i32 20)
  %first_at = getelementptr %six, ptr %one, i32 0, i32 5
  %first = load i32, ptr %first_at
  %second_at = getelementptr %six, ptr %each, i32 19, i32 5
  %second = load i32, ptr %second_at
  %product = mul i32 %first, %second
  %wrong = xor i32 %product, 36
  %marked = call i32 @branch_on_poison(i32 0, i32 3, i64 40)
  %status = or i32 %wrong, %marked
  ret i32 %status
}
