; The low byte of the sum needs only 16 bits, and the truncation reads that twin.
; passes: narrow-lanes
function @f(%a: <8 x i8>, %b: <8 x i8>) -> <8 x i8> {
  %x: <8 x i32> = zext %a
  %y: <8 x i32> = zext %b
  %product = mul %x, %y
  %sum = add %product, %x
  %narrow: <8 x i8> = trunc %sum
  return %narrow
}
; ----- expected -----
function @f(%0: <8 x i8>, %1: <8 x i8>) -> <8 x i8> {
n0:
  %2: <8 x i32> = zext %0
  %3: <8 x i16> = zext %0
  %4: <8 x i32> = zext %1
  %5: <8 x i16> = zext %1
  %6: <8 x i32> = mul %2, %4
  %7: <8 x i16> = mul %3, %5
  %8: <8 x i32> = add %6, %2
  %9: <8 x i16> = add %7, %3
  %10: <8 x i8> = trunc %9
  return %10
}
