; %moved takes over from %made. %saved can't, since %moved is written while it is still needed.
; passes: coalesce-slots simplify
function @f(%i: i64) -> i8 {
  %made = slot 400 align 4
  %moved = slot 400 align 8
  %saved = slot 400 align 8
  %first = index %made, %i, 1
  store %first, i8 1
  memcpy %moved, %made, 400
  memcpy %saved, %moved, 400
  store %moved, i8 2
  %new = index %moved, %i, 1
  %old = index %saved, %i, 1
  %x: i8 = load %new
  %y: i8 = load %old
  %sum = add %x, %y
  return %sum
}
; ----- expected -----
function @f(%0: i64) -> i8 {
  %s0 = slot 400 align 8
  %s1 = slot 400 align 8
n0:
  %1: i64 = index %s0, %0, 1
  store %1, i8 1
  memcpy %s1, %s0, 400
  store %s0, i8 2
  %2: i64 = index %s1, %0, 1
  %3: i8 = load %1
  %4: i8 = load %2
  %5: i8 = add %3, %4
  return %5
}
