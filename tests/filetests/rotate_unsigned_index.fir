; The header's extension is made again in the body, so the counter stays the only phi.
; passes: rotate-loops promote-allocas simplify remove-dead-code
function @f(%p: ptr, %n: i64) {
  jump loop(0)
loop(%i: i32):
  %wide: i64 = zext %i
  %more = icmp ult %wide, %n
  branch %more, body, done
body:
  %at = index %p, %wide, 4
  store %at, %i
  %next = add %i, 1
  jump loop(%next)
done:
  return
}
; ----- expected -----
function @f(%0: i64, %1: i64) {
n0:
  %2: i1 = icmp ugt %1, 0
  branch %2, n1, n2
n1:
  jump n3(0)
n2:
  return
n3(%3: i32):
  %4: i64 = zext %3
  %5: i64 = index %0, %4, 4
  store %5, %3
  %6: i32 = add %3, 1
  %7: i64 = zext %6
  %8: i1 = icmp ult %7, %1
  branch %8, n3(%6), n2
}
