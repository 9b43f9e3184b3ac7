; The linker keeps a section for as long as the rest of its group, even one that is not
; deduplicated, or as long as what it is associated with. Profiles and fuzzers' tables rely on both.
; Link: -fuse-ld=lld -B/usr/lib/llvm-19/bin -Wl,--gc-sections,-z,start-stop-gc
; Sections has: left_out +PROGBITS[^\n]* E
$used = comdat nodeduplicate
$unused = comdat nodeduplicate
@used = global i32 0, comdat
@unused = global i32 0, comdat
@with_used = internal global i32 1, section "records", comdat($used)
@with_unused = internal global i32 2, section "records", comdat($unused)
@of_main = internal global i32 4, section "ordered", !associated !{ptr @main}
@of_idle = internal global i32 8, section "ordered", !associated !{ptr @idle}
@note = private constant i32 16, section "left_out", !exclude !{}
@__start_records = external hidden global i32
@__stop_records = external hidden global i32
@__start_ordered = external hidden global i32
@__stop_ordered = external hidden global i32

define internal void @idle() section ".text.idle" {
  ret void
}

define internal i1 @holds_just(ptr %start, ptr %stop, i32 %expected) noinline {
  %second = getelementptr i32, ptr %start, i32 1
  %is_one = icmp eq ptr %second, %stop
  %found = load i32, ptr %start
  %is_right = icmp eq i32 %found, %expected
  %both = and i1 %is_one, %is_right
  ret i1 %both
}

define i32 @main() {
  store volatile i32 1, ptr @used
  %grouped = call i1 @holds_just(ptr @__start_records, ptr @__stop_records, i32 1)
  %ordered = call i1 @holds_just(ptr @__start_ordered, ptr @__stop_ordered, i32 4)
  %both = and i1 %grouped, %ordered
  %status = select i1 %both, i32 0, i32 1
  ret i32 %status
}
