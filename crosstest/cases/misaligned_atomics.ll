; An atomic access that is aligned to less than its size, or that no instruction is wide enough for,
; goes to libatomic. Each value here straddles a cache line, and is at an odd address.
@line = global [256 x i8] zeroinitializer, align 64

define internal i32 @check(i1 %holds, i32 %bit) noinline {
  %result = select i1 %holds, i32 0, i32 %bit
  ret i32 %result
}

define i32 @main() "target-features"="+cx16" {
  %p = getelementptr i8, ptr @line, i32 63
  store atomic i16 258, ptr %p seq_cst, align 1
  %short = load atomic i16, ptr %p acquire, align 1
  %short.ok = icmp eq i16 %short, 258
  %a = call i32 @check(i1 %short.ok, i32 1)

  %before = atomicrmw add ptr %p, i32 65536 seq_cst, align 1
  %word = atomicrmw xchg ptr %p, i32 7 seq_cst, align 1
  %step = sub i32 %word, %before
  %word.ok = icmp eq i32 %step, 65536
  %b = call i32 @check(i1 %word.ok, i32 2)

  %missed = cmpxchg ptr %p, i64 8, i64 1 seq_cst seq_cst, align 1
  %found = extractvalue { i64, i1 } %missed, 0
  %taken = cmpxchg ptr %p, i64 %found, i64 4611686018427387904 seq_cst seq_cst, align 1
  %long.ok = extractvalue { i64, i1 } %taken, 1
  %c = call i32 @check(i1 %long.ok, i32 4)

  %two = atomicrmw fadd ptr %p, double 1.0 seq_cst, align 1
  %three = load atomic double, ptr %p seq_cst, align 1
  %sum = fadd double %two, %three
  %double.ok = fcmp oeq double %sum, 5.0
  %d = call i32 @check(i1 %double.ok, i32 8)

  %q = getelementptr i8, ptr @line, i32 120
  store atomic i128 -2, ptr %q release, align 8
  %swapped = cmpxchg ptr %q, i128 -2, i128 5 seq_cst seq_cst, align 8
  %pair = load atomic i128, ptr %q seq_cst, align 8
  %pair.ok = icmp eq i128 %pair, 5
  %e = call i32 @check(i1 %pair.ok, i32 16)

  %r = getelementptr i8, ptr @line, i32 192
  store atomic i256 -1, ptr %r seq_cst, align 32
  %old = atomicrmw and ptr %r, i128 3 seq_cst, align 32
  %wide = load atomic i256, ptr %r seq_cst, align 32
  %wide.ok = icmp eq i256 %wide, -340282366920938463463374607431768211453
  %f = call i32 @check(i1 %wide.ok, i32 32)

  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %ef = or i32 %e, %f
  %abcd = or i32 %ab, %cd
  %status = or i32 %abcd, %ef
  ret i32 %status
}
