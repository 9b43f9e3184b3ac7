; Prologue data, here `add r0, r0, #1`, comes before the no-ops that follow the entry.
@__start___patchable_function_entries = external hidden global ptr
@address = internal global ptr @next

define internal i32 @next(i32 %x) "patchable-function-entry"="2" prologue i32 u0xe2800001 {
  ret i32 %x
}

define i32 @main() {
  %f = load volatile ptr, ptr @address
  %area = load ptr, ptr @__start___patchable_function_entries
  %expected = getelementptr i32, ptr %f, i32 1
  %is_listed = icmp eq ptr %area, %expected
  %nops = load i64, ptr %area, align 4
  %has_nops = icmp eq i64 %nops, u0xe320f000e320f000
  %is_right = and i1 %is_listed, %has_nops
  %zero = call i32 @next(i32 -1)
  %status = select i1 %is_right, i32 %zero, i32 100
  ret i32 %status
}
