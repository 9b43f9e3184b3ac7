; Checks the address of a block that is taken in another function, and in no initialiser.
define i32 @go(ptr %to) noinline {
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @main() {
  %a = call i32 @go(ptr blockaddress(@go, %two))
  %b = call i32 @go(ptr blockaddress(@go, %one))
  %tens = mul i32 %a, 10
  %both = add i32 %tens, %b
  %status = sub i32 %both, 21
  ret i32 %status
}
