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
