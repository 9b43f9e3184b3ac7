; Every use of a freeze sees one value, whatever was frozen. Each check leaves a bit of the status.
@byte = global i8 2

define i32 @differ(i32 %a, i32 %b) noinline {
  %unequal = icmp ne i32 %a, %b
  %bit = zext i1 %unequal to i32
  ret i32 %bit
}

; The parameters leave different numbers in the registers of the call's arguments.
define i32 @of_load(i32 %x, i32 %y) noinline {
  %slot = alloca i32
  %never_stored = load i32, ptr %slot
  %frozen = freeze i32 %never_stored
  %result = call i32 @differ(i32 %frozen, i32 %frozen)
  ret i32 %result
}

define i32 @of_phi(i32 %x, i32 %y, i1 %skips) noinline {
entry:
  br i1 %skips, label %join, label %side
side:
  br label %join
join:
  %either = phi i32 [ undef, %entry ], [ %y, %side ]
  %frozen = freeze i32 %either
  %result = call i32 @differ(i32 %frozen, i32 %frozen)
  ret i32 %result
}

define i32 @of_field(i32 %x, i32 %y) noinline {
  %half = insertvalue { i32, i32 } undef, i32 %x, 0
  %frozen = freeze { i32, i32 } %half
  %field = extractvalue { i32, i32 } %frozen, 1
  %result = call i32 @differ(i32 %field, i32 %field)
  ret i32 %result
}

; The byte is no valid i1. A branch and an extension must still agree on it.
define i32 @of_bool() noinline {
  %loaded = load i1, ptr @byte
  %frozen = freeze i1 %loaded
  %extended = zext i1 %frozen to i32
  %chosen = select i1 %frozen, i32 77, i32 0
  %scaled = mul i32 %extended, 77
  %result = call i32 @differ(i32 %chosen, i32 %scaled)
  ret i32 %result
}

define i32 @main() {
  %a = call i32 @of_load(i32 1, i32 2)
  %b = call i32 @of_phi(i32 1, i32 2, i1 true)
  %c = call i32 @of_field(i32 1, i32 2)
  %d = call i32 @of_bool()
  %b1 = shl i32 %b, 1
  %c2 = shl i32 %c, 2
  %d3 = shl i32 %d, 3
  %ab = or i32 %a, %b1
  %cd = or i32 %c2, %d3
  %status = or i32 %ab, %cd
  ret i32 %status
}
