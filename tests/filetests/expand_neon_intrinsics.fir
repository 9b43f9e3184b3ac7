; Loads and stores become ordinary ones, and a count a number. A call with the wrong types stays.
; flags: -mtriple=armv7-linux-gnueabihf -mattr=+neon
; passes: expand-intrinsics
abi armv7
type $0 = {<2 x i32>, <2 x i32>}
function @f(%p: ptr, %wide: i64, %q: <4 x i32>) -> <4 x i16> {
  %both: $0 = call intrinsic "llvm.arm.neon.vld2.v2i32.p0"(%p, i32 4)
  %even: <2 x i32> = extractfield %both, 0
  %odd: <2 x i32> = extractfield %both, 1
  call intrinsic "llvm.arm.neon.vst2lane.p0.v2i32"(%p, %odd, %even, i32 1, i32 4)
  call intrinsic "llvm.arm.neon.vst1.p0.v2i32"(%wide, %odd, i32 4)
  %narrow: <4 x i16> = call intrinsic "llvm.arm.neon.vrshiftn.v4i16"(%q, <4 x i32> [-3, -3, -3, -3])
  return %narrow
}
; ----- expected -----
function @f(%0: i32, %1: i64, %2: <4 x i32>) -> <4 x i16> {
n0:
  %3: <4 x i32> = load %0
  %4: <2 x i32> = shuffle %3, %3, [0, 2]
  %5: <2 x i32> = shuffle %3, %3, [1, 3]
  %6: $0 = build %4, %5
  %7: i32 = extractlane %5, 1
  store %0, %7
  %8: i32 = offset %0, 4
  %9: i32 = extractlane %4, 1
  store %8, %9
  call intrinsic "llvm.arm.neon.vst1.p0.v2i32"(%1, %5, i32 4)
  %10: <4 x i16> = call intrinsic "llvm.arm.neon.vrshiftn.v4i16"(%2, i32 3)
  return %10
}
