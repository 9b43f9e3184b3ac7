; Only the load goes. With no exit to move it to, the store is all that shows of the loop.
; passes: promote-memory promote-allocas
function @f(%p: ptr) {
  jump loop
loop:
  %count: i64 = load %p
  %next = add %count, 1
  store %p, %next
  jump loop
}
; ----- expected -----
function @f(%0: i64) {
n0:
  jump n2
n1(%1: i64):
  %2: i64 = add %1, 1
  store %0, %2
  jump n1(%2)
n2:
  %3: i64 = load %0
  jump n1(%3)
}
