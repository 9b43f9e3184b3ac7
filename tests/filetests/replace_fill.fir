; A loop that fills an array becomes a memset, and its counter gets its last value.
; passes: replace-loops promote-allocas simplify remove-dead-code
function @f(%p: ptr, %n: i64) -> i64 {
  jump loop(0)
loop(%i: i64):
  %at = index %p, %i, 4
  store %at, i32 -1
  %next = add %i, 1
  %more = icmp ne %next, %n
  branch %more, loop(%next), done
done:
  return %next
}
; ----- expected -----
function @f(%0: i64, %1: i64) -> i64 {
n0:
  %2: i64 = shl %1, 2
  memset %0, -1, %2
  return %1
}
