; The index, the offset and the load all fold into the addition.
; passes: select
function @f(%p: ptr, %i: i64, %x: i32) -> i32 {
  %row = index %p, %i, 4
  %at = offset %row, 12
  %item: i32 = load %at align 4
  %sum = add %x, %item
  return %sum
}
; ----- expected -----
function @f {
  frame align 1
  class 0 size 4: v0, v3
n0(v2!rdi, v1!rsi, v3!rdx):
  v0 = AddRM.4 v3, [v2 + v1*4 + 12]
  Return.8 v0!rax
}
