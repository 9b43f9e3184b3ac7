; Dominating conditions decide the checks that call @never. The one that calls @maybe stays.
; passes: simplify remove-dead-code
function @f(%i: i64, %n: i64, %length: i64, %k: i32) {
  assume ule %n, %length
  %in_loop = icmp ult %i, %n
  branch %in_loop, body, out
body:
  %in_bounds = icmp ult %i, %length
  branch %in_bounds, second, never
second:
  %next = add %i, 1
  %is_past = icmp ugt %next, %n
  branch %is_past, never, third
third:
  %is_digit = icmp ult %k, 10
  branch %is_digit, fourth, out
fourth:
  %less = add %k, -1
  %is_small = icmp slt %less, 9
  branch %is_small, fifth, never
fifth:
  %fits = icmp ult %less, 9
  branch %fits, out, maybe
maybe:
  call @maybe()
  jump out
never:
  call @never()
  jump out
out:
  return
}
; ----- expected -----
function @f(%0: i64, %1: i64, %2: i64, %3: i32) {
n0:
  %4: i1 = icmp ult %0, %1
  branch %4, n1, n2
n1:
  %5: i1 = icmp ult %3, 10
  branch %5, n3, n2
n2:
  return
n3:
  %6: i32 = add %3, -1
  %7: i1 = icmp ult %6, 9
  branch %7, n2, n4
n4:
  call @maybe()
  jump n2
}
