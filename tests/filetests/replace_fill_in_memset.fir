; memset must not come to call itself.
; passes: replace-loops
function @memset(%p: ptr, %n: i64) -> i64 {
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
function @memset(%0: i64, %1: i64) -> i64 {
n0:
  jump n1(0)
n1(%2: i64):
  %3: i64 = index %0, %2, 4
  store %3, i32 -1
  %4: i64 = add %2, 1
  %5: i1 = icmp ne %4, %1
  branch %5, n1(%4), n2
n2:
  return %4
}
