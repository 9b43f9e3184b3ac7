; As in llc, a third half has a register, and a third fp128 sends the whole result through memory.
; Text has: (?s)halves:.*%xmm2.*quads:.*\(%r[a-z]+\).*main:
; Text lacks: fld
define {half, half, half} @halves(half %x) {
  %r = insertvalue {half, half, half} poison, half %x, 2
  ret {half, half, half} %r
}

define {fp128, fp128, fp128} @quads(fp128 %x) {
  %r = insertvalue {fp128, fp128, fp128} poison, fp128 %x, 2
  ret {fp128, fp128, fp128} %r
}

define i32 @main() {
  ret i32 0
}
