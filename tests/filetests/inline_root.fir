; Only an argument that has no root reaches the call, and an unknown callee is left alone.
; passes: inline-roots
function @f(%x: f64, %sqrt: ptr) -> f64 {
  %known: f64 = call square_root %sqrt(%x)
  %unknown: f64 = call %sqrt(%known)
  return %unknown
}
; ----- expected -----
function @f(%0: f64, %1: i64) -> f64 {
n0:
  %2: f64 = sqrt %0
  %3: i1 = fcmp oge %0, 0
  branch %3, n2(%2), n1
n1:
  %4: f64 = call cold square_root %1(%0)
  jump n2(%4)
n2(%5: f64):
  %6: f64 = call %1(%5)
  return %6
}
