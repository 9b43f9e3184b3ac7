; One result rises in steps, and the other's table fits in a word.
; passes: tabulate-switches
function @f(%x: i32) {
  switch %x, other, -1: a, 0: b, 1: c
a:
  jump join(10, 5)
b:
  jump join(7, 1)
c:
  jump join(4, 6)
other:
  call @h()
  return
join(%linear: i32, %packed: i8):
  call @g(%linear, %packed)
  return
}
; ----- expected -----
function @f(%0: i32) {
n0:
  %1: i32 = sub %0, -1
  %2: i1 = icmp ult %1, 3
  branch %2, n6, n4
n1:
  jump n5(10, 5)
n2:
  jump n5(7, 1)
n3:
  jump n5(4, 6)
n4:
  call @h()
  return
n5(%3: i32, %4: i8):
  call @g(%3, %4)
  return
n6:
  %5: i32 = mul %1, -3
  %6: i32 = add %5, 10
  %7: i64 = zext %1
  %8: i64 = mul %7, 3
  %9: i64 = lshr 397, %8
  %10: i64 = and %9, 7
  %11: i8 = trunc %10
  jump n5(%6, %11)
}
