; llc's callee stores a long vector as if it were aligned to 16. It also splits an aggregate of halves
; between registers and the stack, and aligns a variadic function's vector to 8.
; Floe: -mattr=+neon,+d32
; Text has: (?s)result:.*\b(bfc|bic) .*halves:
; Text has: (?s)halves:.*\bs15\b.*variadic:
; Text has: (?s)variadic:.*ldr r0, \[sp, #40\]
declare extern_weak <32 x i32> @long()

define i32 @result() "target-features"="+neon" {
  %r = call <32 x i32> @long()
  %first = extractelement <32 x i32> %r, i32 0
  ret i32 %first
}

%three = type {half, half, half}

define half @halves(%three, %three, %three, %three, %three, %three %last) {
  %first = extractvalue %three %last, 0
  ret half %first
}

define i32 @variadic(<6 x float>, i32, <6 x float>, i32 %last, ...) "target-features"="+neon" {
  ret i32 %last
}

define i32 @main() {
  ret i32 0
}
