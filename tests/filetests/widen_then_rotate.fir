; The counter's low part is stored too. It must not become a phi, which the vectoriser can't take.
; passes: widen-counters rotate-loops promote-allocas simplify remove-dead-code
function @f(%p: ptr, %n: i32) {
  jump loop(0)
loop(%i: i32):
  %more = icmp slt %i, %n
  branch %more, body, done
body:
  %wide: i64 = sext %i
  %at = index %p, %wide, 4
  store %at, %i
  %next = add nsw %i, 1
  jump loop(%next)
done:
  return
}
; ----- expected -----
function @f(%0: i64, %1: i32) {
n0:
  %2: i64 = sext %1
  %3: i1 = icmp sgt %1, 0
  branch %3, n1, n2
n1:
  jump n3(0)
n2:
  return
n3(%4: i64):
  %5: i64 = index %0, %4, 4
  %6: i32 = trunc %4
  store %5, %6
  %7: i64 = add nsw %4, 1
  %8: i1 = icmp slt %7, %2
  branch %8, n3(%7), n2
}
