; A copy through a temporary reads the original, and putting back what was loaded does nothing.
; passes: simplify remove-dead-stores remove-dead-code
function @f(%to: ptr noalias, %from: ptr, %p: ptr) -> i32 {
  %temporary = slot 512 align 8
  memcpy %temporary, %from, 512 align 8
  memcpy %to, %temporary, 512 align 8
  %field = offset %temporary, 4
  %x: i32 = load %field align 4
  %old: i32 = load %p
  store %p, %old
  return %x
}
; ----- expected -----
function @f(%0: i64 noalias, %1: i64, %2: i64) -> i32 {
n0:
  memcpy %0, %1, 512 align 8
  %3: i64 = offset %1, 4
  %4: i32 = load %3 align 4
  return %4
}
