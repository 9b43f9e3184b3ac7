; A row keeps the counter as its index, and a column gets a pointer that steps.
; passes: reduce-strength
function @f(%p: ptr, %row: i64, %width: i64) {
  jump loop(0)
loop(%i: i64):
  %along = add %i, %row
  %in_row = index %p, %along, 8
  %item: f64 = load %in_row
  %down = mul %i, %width
  %in_column = index %p, %down, 8
  store %in_column, %item
  %next = add %i, 1
  %more = icmp ult %next, %width
  branch %more, loop(%next), done
done:
  return
}
; ----- expected -----
function @f(%0: i64, %1: i64, %2: i64) {
n0:
  %3: i64 = index %0, %1, 8
  %4: i64 = mul %2, 8
  jump n1(0, %0)
n1(%5: i64, %6: i64):
  %7: i64 = add %5, %1
  %8: i64 = index %0, %7, 8
  %9: i64 = index %3, %5, 8
  %10: f64 = load %9
  %11: i64 = mul %5, %2
  %12: i64 = index %0, %11, 8
  store %6, %10
  %13: i64 = index %6, %4, 1
  %14: i64 = add %5, 1
  %15: i1 = icmp ult %14, %2
  branch %15, n1(%14, %13), n2
n2:
  return
}
