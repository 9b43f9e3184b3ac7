; Arrays that run opposite ways must be apart over the whole loop.
; flags: -mtriple=armv7-linux-gnueabihf -mattr=+neon
; passes: vectorize promote-allocas simplify remove-dead-code
abi armv7
function @f(%to: ptr, %from: ptr, %end: ptr) {
  jump loop(%to, %from)
loop(%p: i32, %q: i32):
  %item: i32 = load %q
  %doubled = shl %item, 1
  store %p, %doubled
  %next = offset %p, 4
  %previous = offset %q, -4
  %more = icmp ne %next, %end
  branch %more, loop(%next, %previous), done
done:
  return
}
; ----- expected -----
function @f(%0: i32, %1: i32, %2: i32) {
n0:
  %3: i32 = offset %0, 4
  %4: i32 = sub %2, %3
  %5: i32 = lshr %4, 2
  %6: i32 = add %5, 1
  %7: i1 = icmp uge %6, 8
  branch %7, n1 weight 63, n2 weight 1
n1:
  %8: i32 = and %6, -8
  %9: i1 = icmp ule %8, 134217727
  branch %9, n3 weight 63, n2 weight 1
n2:
  jump n5(%0, %1)
n3:
  %10: i32 = sub %1, %0
  %11: i32 = add %10, 3
  %12: i32 = add %8, -1
  %13: i32 = shl %12, 3
  %14: i32 = add %13, 7
  %15: i1 = icmp uge %11, %14
  branch %15, n4 weight 63, n2 weight 1
n4:
  jump n6(0)
n5(%16: i32, %17: i32):
  jump n9(%16, %17)
n6(%18: i32):
  %19: i32 = sub 0, %18
  %20: i32 = index %1, %19, 4
  %21: i32 = offset %20, -28
  %22: <8 x i32> = load %21
  %23: <8 x i32> = shuffle %22, %22, [7, 6, 5, 4, 3, 2, 1, 0]
  %24: <8 x i32> = shl %23, [1, 1, 1, 1, 1, 1, 1, 1]
  %25: i32 = index %0, %18, 4
  store %25, %24
  %26: i32 = add %18, 8
  %27: i1 = icmp ne %26, %8
  branch %27, n6(%26), n7
n7:
  %28: i32 = index %0, %8, 4
  %29: i32 = sub 0, %12
  %30: i32 = index %1, %29, 4
  %31: i32 = offset %30, -4
  %32: i1 = icmp ne %28, %2
  branch %32, n5(%28, %31), n8
n8:
  return
n9(%33: i32, %34: i32):
  %35: i32 = load %34
  %36: i32 = shl %35, 1
  store %33, %36
  %37: i32 = offset %33, 4
  %38: i32 = offset %34, -4
  %39: i1 = icmp ne %37, %2
  branch %39, n9(%37, %38) weight 3, n8 weight 1
}
