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
