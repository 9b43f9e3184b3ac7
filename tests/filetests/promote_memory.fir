; The total stays in a register. So does the peak, whose store may not run and so stays too.
; passes: promote-memory promote-allocas
function @f(%p: ptr, %n: i64) {
  %peak = offset %p, 8
  jump loop(0)
loop(%i: i64):
  %total: i64 = load %p
  %sum = add %total, %i
  store %p, %sum
  %old: i64 = load %peak
  %higher = icmp sgt %sum, %old
  branch %higher, raise, latch
raise:
  store %peak, %sum
  jump latch
latch:
  %next = add %i, 1
  %more = icmp ult %next, %n
  branch %more, loop(%next), done
done:
  return
}
; ----- expected -----
function @f(%0: i64, %1: i64) {
n0:
  %2: i64 = offset %0, 8
  jump n5
n1(%3: i64, %4: i64, %5: i64):
  %6: i64 = add %3, %5
  %7: i1 = icmp sgt %6, %4
  branch %7, n2, n3(%4)
n2:
  store %2, %6
  jump n3(%6)
n3(%8: i64):
  %9: i64 = add %5, 1
  %10: i1 = icmp ult %9, %1
  branch %10, n1(%6, %8, %9), n6
n4:
  return
n5:
  %11: i64 = load %0
  %12: i64 = load %2
  jump n1(%11, %12, 0)
n6:
  store %0, %6
  jump n4
}
