; Twelve bytes that are only copied are held in two words, and a pair of floats is parted by lanes.
; passes: split-aggregates promote-allocas simplify remove-dead-code
function @f(%from: i64, %k: f32) -> <2 x f32> {
  %copy = slot 12 align 4
  %pair = slot 8 align 8
  memcpy %copy, %from, 12
  memcpy %from, %copy, 12
  %both: <2 x f32> = load %from
  store %pair, %both
  %x: f32 = load %pair
  %product = fmul %x, %k
  store %pair, %product
  %result: <2 x f32> = load %pair
  return %result
}
; ----- expected -----
function @f(%0: i64, %1: f32) -> <2 x f32> {
n0:
  %2: <2 x f32> = load %0
  %3: f32 = extractlane %2, 0
  %4: f32 = extractlane %2, 1
  %5: f32 = fmul %3, %1
  %6: <2 x f32> = insertlane <2 x f32> undef, %5, 0
  %7: <2 x f32> = insertlane %6, %4, 1
  return %7
}
