; A branch becomes a select, and the sum of floats may be reordered.
; passes: vectorize promote-allocas simplify remove-dead-code
function @f(%p: ptr, %n: i64) -> f64 {
  jump loop(0, 0.0)
loop(%i: i64, %total: f64):
  %at = index %p, %i, 8
  %item: f64 = load %at
  %positive = fcmp ogt %item, 0.0
  branch %positive, take, latch(%total)
take:
  %sum = fadd reassoc %total, %item
  jump latch(%sum)
latch(%result: f64):
  %next = add %i, 1
  %more = icmp ne %next, %n
  branch %more, loop(%next, %result), done
done:
  return %result
}
; ----- expected -----
function @f(%0: i64, %1: i64) -> f64 {
n0:
  %2: i1 = icmp uge %1, 8
  branch %2, n1 weight 63, n2 weight 1
n1:
  %3: i64 = and %1, -8
  jump n4(0, [-0, -0, -0, -0, -0, -0, -0, -0])
n2:
  jump n3(0, 0)
n3(%4: i64, %5: f64):
  jump n7(%4, %5)
n4(%6: i64, %7: <8 x f64>):
  %8: i64 = index %0, %6, 8
  %9: <8 x f64> = load %8
  %10: <8 x i1> = fcmp ogt %9, zero
  %11: <8 x f64> = fadd reassoc %7, %9
  %12: <8 x f64> = select %10, %11, %7
  %13: i64 = add %6, 8
  %14: i1 = icmp ne %13, %3
  branch %14, n4(%13, %12), n5
n5:
  %15: f64 = reduce fadd %12
  %16: f64 = fadd %15, 0
  %17: i1 = icmp ne %3, %1
  branch %17, n3(%3, %16), n6(%16)
n6(%18: f64):
  return %18
n7(%19: i64, %20: f64):
  %21: i64 = index %0, %19, 8
  %22: f64 = load %21
  %23: i1 = fcmp ogt %22, 0
  branch %23, n8, n9(%20)
n8:
  %24: f64 = fadd reassoc %20, %22
  jump n9(%24)
n9(%25: f64):
  %26: i64 = add %19, 1
  %27: i1 = icmp ne %26, %1
  branch %27, n7(%26, %25) weight 3, n6(%25) weight 1
}
