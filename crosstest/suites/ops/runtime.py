"""The routines that llc calls on ARM32, and that libgcc lacks there. Only references use them."""

_CONVERSIONS = """
define hidden i128 @__fixuns{mode}ti({real} %x) {{
  %scaled = fmul {real} %x, 0x3BF0000000000000 ; 2^-64
  %high = fptoui {real} %scaled to i64
  %whole = uitofp i64 %high to {real}
  %taken = fmul {real} %whole, 0x43F0000000000000 ; 2^64
  %rest = fsub {real} %x, %taken
  %low = fptoui {real} %rest to i64
  %wide.high = zext i64 %high to i128
  %wide.low = zext i64 %low to i128
  %shifted = shl i128 %wide.high, 64
  %r = or i128 %shifted, %wide.low
  ret i128 %r
}}

define hidden i128 @__fix{mode}ti({real} %x) {{
  %abs = call {real} @llvm.fabs({real} %x)
  %magnitude = call i128 @__fixuns{mode}ti({real} %abs)
  %negated = sub i128 0, %magnitude
  %is_negative = fcmp olt {real} %x, 0.0
  %r = select i1 %is_negative, i128 %negated, i128 %magnitude
  ret i128 %r
}}

; Halves the number until it fits in 64 bits, keeping the lost bits as one sticky bit.
define hidden {real} @__floatunti{mode}(i128 %x) {{
  %high = lshr i128 %x, 64
  %fits = icmp eq i128 %high, 0
  br i1 %fits, label %small, label %large
small:
  %low = trunc i128 %x to i64
  %converted = uitofp i64 %low to {real}
  ret {real} %converted
large:
  %halved = lshr i128 %x, 1
  %lost = and i128 %x, 1
  %sticky = or i128 %halved, %lost
  %half = call {real} @__floatunti{mode}(i128 %sticky)
  %doubled = fadd {real} %half, %half
  ret {real} %doubled
}}

define hidden {real} @__floatti{mode}(i128 %x) {{
  %abs = call i128 @llvm.abs(i128 %x, i1 false)
  %magnitude = call {real} @__floatunti{mode}(i128 %abs)
  %negated = fneg {real} %magnitude
  %is_negative = icmp slt i128 %x, 0
  %r = select i1 %is_negative, {real} %negated, {real} %magnitude
  ret {real} %r
}}
"""

# llc expands these, but calls the routines for the divisions that arise while it selects.
_DIVISION = """
define hidden i128 @__{name}ti3(i128 %x, i128 %y) {{
  %r = {opcode} i128 %x, %y
  ret i128 %r
}}
"""
_DIVISIONS = {"udiv": "udiv", "div": "sdiv", "umod": "urem", "mod": "srem"}

_OTHERS = """
declare arm_aapcscc i16 @__gnu_d2h_ieee(double)

define hidden arm_aapcscc i16 @__aeabi_d2h(double %x) {
  %r = call arm_aapcscc i16 @__gnu_d2h_ieee(double %x)
  ret i16 %r
}
"""

ARM32_RUNTIME = "".join([_CONVERSIONS.format(mode="sf", real="float"),
                         _CONVERSIONS.format(mode="df", real="double"), _OTHERS,
                         *(_DIVISION.format(name=name, opcode=opcode)
                           for name, opcode in _DIVISIONS.items())])
