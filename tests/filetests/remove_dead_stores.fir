; A store goes if every path overwrites it, or if its slot isn't read again. One stays before a load
; or a call that may see it, and before a store that covers only part of it.
; passes: remove-dead-stores
function @f(%p: ptr, %q: ptr, %c: i1) -> i32 {
  %unread = slot 64 align 8
  %shared = slot 4 align 4
  memset %unread, 0, 64
  store %p, i32 1
  branch %c, left, right
left:
  store %p, i64 2
  store %p, i32 3
  jump both
right:
  memset %p, 4, 8
  jump both
both:
  store %q, i32 5
  %seen: i32 = load %p
  store %q, i32 6
  store %shared, i32 7
  call @g(%shared)
  store %q, i32 8
  store %shared, i32 9
  return %seen
}
; ----- expected -----
function @f(%0: i64, %1: i64, %2: i1) -> i32 {
  %s0 = slot 4 align 4
n0:
  branch %2, n1, n2
n1:
  store %0, i64 2
  store %0, i32 3
  jump n3
n2:
  memset %0, 4, 8
  jump n3
n3:
  store %1, i32 5
  %3: i32 = load %0
  store %1, i32 6
  store %s0, i32 7
  call @g(%s0)
  store %1, i32 8
  return %3
}
