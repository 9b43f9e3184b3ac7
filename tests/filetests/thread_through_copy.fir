; The join's values are used beyond it, so each edge whose tag decides the branch gets a copy.
; passes: thread-jumps promote-allocas simplify remove-dead-code
function @f(%p: ptr, %c: i1) -> i32 {
  branch %c, some, both(0, undef)
some:
  %item: i32 = load %p
  jump both(1, %item)
both(%tag: i32, %payload: i32):
  store %p, %tag
  %is_some: i1 = trunc %tag
  branch %is_some, use, out
use:
  call @g(%payload)
  jump out
out:
  return %tag
}
; ----- expected -----
function @f(%0: i64, %1: i1) -> i32 {
n0:
  branch %1, n1, n2
n1:
  %2: i32 = load %0
  store %0, i32 1
  call @g(%2)
  jump n3(1)
n2:
  store %0, i32 0
  jump n3(0)
n3(%3: i32):
  return %3
}
