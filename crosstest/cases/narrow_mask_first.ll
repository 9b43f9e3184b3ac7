; Checks that a narrow `and` clears the bits above its width, as a zero extension then assumes,
; also when its mask is the first operand and has its top bit set.
@word = global i32 -1515847950 ; 0xA5A5FEF2

define i32 @main() {
  %word = load volatile i32, ptr @word
  %byte = trunc i32 %word to i8
  %half = trunc i32 %word to i16
  %a = and i8 -3, %byte
  %b = and i16 -32767, %half
  %wide_a = zext i8 %a to i32
  %wide_b = zext i16 %b to i32
  %sum = add i32 %wide_a, %wide_b
  %wrong = icmp ne i32 %sum, 33008 ; 0xF0 + 0x8000
  %status = zext i1 %wrong to i32
  ret i32 %status
}
