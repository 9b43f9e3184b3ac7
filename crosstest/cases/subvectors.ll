; Checks llvm.vector.insert and llvm.vector.extract, which some versions of the vectoriser make.

define i32 @main() {
  %at = alloca <8 x i16>
  store volatile <8 x i16> <i16 0, i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7>, ptr %at
  %whole = load volatile <8 x i16>, ptr %at
  %last = call <2 x i16> @llvm.vector.extract.v2i16.v8i16(<8 x i16> %whole, i64 6)
  %mixed = call <8 x i16> @llvm.vector.insert.v8i16.v2i16(<8 x i16> %whole, <2 x i16> %last, i64 2)
  %differs = icmp ne <8 x i16> %mixed, <i16 0, i16 1, i16 6, i16 7, i16 4, i16 5, i16 6, i16 7>
  %bits = bitcast <8 x i1> %differs to i8
  %status = zext i8 %bits to i32
  ret i32 %status
}
