; A constrained conversion tests its range itself, and its steps lie between volatile accesses.
; passes: legalize
function @f(%x: f32) -> i16 {
  %whole: i16 = strict fptoui %x
  return %whole
}
; ----- expected -----
function @f(%0: f32) -> i16 {
  %s0 = slot 4 align 4
  %s1 = slot 4 align 4
  %s2 = slot 2 align 2
n0:
  store volatile %s0, %0 align 4
  %1: f32 = load volatile %s0 align 4
  %2: f32 = fneg %1
  %3: i1 = fcmp olt %2, 1
  %4: i1 = fcmp olt %1, 65536
  %5: i1 = and %3, %4
  %6: i1 = xor %5, true
  %7: i32 = sext %6
  %8: i32 = and %7, 2139095040
  %9: f32 = bitcast %8
  %10: f32 = fmul %9, 0
  store volatile %s1, %10 align 4
  %11: f32 = select %5, %1, 0
  %12: i32 = fptosi %11
  %13: i16 = trunc %12
  store volatile %s2, %13 align 2
  return %13
}
