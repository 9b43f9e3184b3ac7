; Each answer gets a loop without the branch, and the result comes from either.
; passes: unswitch-loops promote-allocas simplify remove-dead-code
function @f(%p: ptr, %n: i64, %writes: i1) -> i64 {
  jump loop(0)
loop(%i: i64):
  branch %writes, write, latch
write:
  store %p, %i
  jump latch
latch:
  %next = add %i, 3
  %more = icmp ult %next, %n
  branch %more, loop(%next), done
done:
  return %next
}
; ----- expected -----
function @f(%0: i64, %1: i64, %2: i1) -> i64 {
n0:
  branch %2, n1, n2
n1:
  jump n3(0)
n2:
  jump n5(0)
n3(%3: i64):
  store %0, %3
  %4: i64 = add %3, 3
  %5: i1 = icmp ult %4, %1
  branch %5, n3(%4), n4(%4)
n4(%6: i64):
  return %6
n5(%7: i64):
  %8: i64 = add %7, 3
  %9: i1 = icmp ult %8, %1
  branch %9, n5(%8), n4(%8)
}
