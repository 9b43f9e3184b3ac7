; A musttail call's results go back in the registers that they came in, whatever their type.
define {float, float, float} @three(float %x) noinline {
  %r = insertvalue {float, float, float} zeroinitializer, float %x, 2
  ret {float, float, float} %r
}

define {float, float, float} @to_three(float %x) noinline {
  %r = musttail call {float, float, float} @three(float %x)
  ret {float, float, float} %r
}

define <8 x i1> @mask(i8 %x) noinline {
  %r = bitcast i8 %x to <8 x i1>
  ret <8 x i1> %r
}

define <8 x i1> @to_mask(i8 %x) noinline {
  %r = musttail call <8 x i1> @mask(i8 %x)
  ret <8 x i1> %r
}

define <2 x float> @pair(<2 x float> %x) noinline {
  ret <2 x float> %x
}

define <2 x float> @to_pair(<2 x float> %x) noinline {
  %r = musttail call <2 x float> @pair(<2 x float> %x)
  ret <2 x float> %r
}

define i32 @main() {
  %three = call {float, float, float} @to_three(float 2.0)
  %third = extractvalue {float, float, float} %three, 2
  %pair = call <2 x float> @to_pair(<2 x float> <float 1.0, float 2.0>)
  %second = extractelement <2 x float> %pair, i32 1
  %product = fmul float %third, %second
  %wrong_floats = fcmp une float %product, 4.0
  %mask = call <8 x i1> @to_mask(i8 77)
  %bits = bitcast <8 x i1> %mask to i8
  %wrong_mask = icmp ne i8 %bits, 77
  %wrong = or i1 %wrong_floats, %wrong_mask
  %status = zext i1 %wrong to i32
  ret i32 %status
}
