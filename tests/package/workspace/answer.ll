define i32 @answer(i32 %six) {
  %product = mul i32 %six, 7
  ret i32 %product
}
