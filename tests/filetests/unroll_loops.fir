; Four turns share one test, and need no check of bounds.
; passes: unroll-loops promote-allocas simplify remove-dead-code
function @f(%p: ptr, %size: i64, %n: i64) -> i32 {
  jump loop(0, 0)
loop(%i: i64, %hash: i32):
  %within = icmp ult %i, %size
  branch %within, latch, fail
latch:
  %at = index %p, %i, 4
  %item: i32 = load %at
  %scaled = mul %hash, 31
  %mixed = add %scaled, %item
  %next = add %i, 1
  %more = icmp ne %next, %n
  branch %more, loop(%next, %mixed), done
fail:
  return -1
done:
  return %mixed
}
; ----- expected -----
function @f(%0: i64, %1: i64, %2: i64) -> i32 {
n0:
  %3: i1 = icmp ugt %1, 0
  branch %3, n1 weight 63, n2 weight 1
n1:
  %4: i64 = umin %1, %2
  %5: i64 = and %4, -4
  %6: i1 = icmp ne %5, 0
  branch %6, n3 weight 63, n2 weight 1
n2:
  jump n4(0, 0)
n3:
  jump n5(0, 0)
n4(%7: i64, %8: i32):
  jump n8(%7, %8)
n5(%9: i64, %10: i32):
  %11: i64 = index %0, %9, 4
  %12: i32 = load %11
  %13: i32 = mul %10, 31
  %14: i32 = add %13, %12
  %15: i64 = offset %11, 4
  %16: i32 = load %15
  %17: i32 = mul %14, 31
  %18: i32 = add %17, %16
  %19: i64 = offset %11, 8
  %20: i32 = load %19
  %21: i32 = mul %18, 31
  %22: i32 = add %21, %20
  %23: i64 = offset %11, 12
  %24: i32 = load %23
  %25: i32 = mul %22, 31
  %26: i32 = add %25, %24
  %27: i64 = add %9, 4
  %28: i1 = icmp ne %27, %2
  %29: i1 = icmp ne %27, %5
  branch %29, n5(%27, %26), n6
n6:
  branch %28, n4(%27, %26), n7(%26)
n7(%30: i32):
  return %30
n8(%31: i64, %32: i32):
  %33: i1 = icmp ult %31, %1
  branch %33, n9, n10
n9:
  %34: i64 = index %0, %31, 4
  %35: i32 = load %34
  %36: i32 = mul %32, 31
  %37: i32 = add %36, %35
  %38: i64 = add %31, 1
  %39: i1 = icmp ne %38, %2
  branch %39, n8(%38, %37) weight 3, n7(%37) weight 1
n10:
  return -1
}
