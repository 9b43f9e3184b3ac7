; Under "disable-tail-calls" a function keeps its frame, so its callee returns into it.
define ptr @return_address() noinline {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

define ptr @forward() noinline "disable-tail-calls"="true" {
  %address = tail call ptr @return_address()
  ret ptr %address
}

define i32 @main() {
  %first = call ptr @forward()
  %second = call ptr @forward()
  %differ = icmp ne ptr %first, %second
  %status = zext i1 %differ to i32
  ret i32 %status
}
