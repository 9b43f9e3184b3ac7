; The sizes of a choice of objects: at most, at least and exactly.
; passes: settle-hints
function @f(%c: i1, %i: i64) {
  %small = slot 8 align 1
  %large = slot 32 align 1
  branch %c, both(%small), other
other:
  %inside = offset %large, 4
  jump both(%inside)
both(%p: ptr):
  %most: i64 = objectsize %p, 0
  %least: i64 = objectsize %p, 1
  %q = index %p, %i, 1
  %unknown: i64 = objectsize %q, 0
  %exact: i64 = objectsize %q, 2
  %is_constant: i1 = is.constant %i
  call @g(%most, %least, %unknown, %exact, %is_constant)
  return
}
; ----- expected -----
function @f(%0: i1, %1: i64) {
  %s0 = slot 8
  %s1 = slot 32
n0:
  branch %0, n2(%s0, 8, %s0), n1
n1:
  %2: i64 = offset %s1, 4
  jump n2(%s1, 32, %2)
n2(%3: i64, %4: i64, %5: i64):
  %6: i64 = index %5, %1, 1
  %7: i64 = sub %6, %3
  %8: i64 = usub.sat %4, %7
  call @g(i64 28, i64 8, i64 -1, %8, i1 false)
  return
}
