; A clamp chooses among three addresses. The load becomes a choice among their values.
; passes: simplify remove-dead-code
function @f(%p: ptr, %c: i1, %d: i1) -> i32 {
  %low = slot 4 align 4
  %high = slot 4 align 4
  store %low, i32 0
  store %high, i32 9
  %x: i32 = load %p
  %raised = select %c, %low, %p
  %lowered = select %d, %high, %raised
  %y: i32 = load %lowered
  %sum = add %x, %y
  return %sum
}
; ----- expected -----
function @f(%0: i64, %1: i1, %2: i1) -> i32 {
  %s0 = slot 4 align 4
  %s1 = slot 4 align 4
n0:
  store %s0, i32 0
  store %s1, i32 9
  %3: i32 = load %0
  %4: i32 = select %1, 0, %3
  %5: i32 = select %2, 9, %4
  %6: i32 = add %3, %5
  return %6
}
