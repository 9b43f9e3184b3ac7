; A counter that starts at 1 and can't wrap is never 0, so the element before its own is in bounds.
; passes: simplify remove-dead-code
function @f(%n: i64) {
  jump loop(1)
loop(%i: i64):
  %more = icmp ult %i, %n
  branch %more, body, out
body:
  %previous = add %i, -1
  %in_bounds = icmp ult %previous, %n
  branch %in_bounds, next, never
next:
  call @g(%previous)
  %after = add nuw %i, 1
  jump loop(%after)
never:
  call @never()
  unreachable
out:
  return
}
; ----- expected -----
function @f(%0: i64) {
n0:
  jump n1(1)
n1(%1: i64):
  %2: i1 = icmp ult %1, %0
  branch %2, n2, n3
n2:
  %3: i64 = add %1, -1
  call @g(%3)
  %4: i64 = add nuw %1, 1
  jump n1(%4)
n3:
  return
}
