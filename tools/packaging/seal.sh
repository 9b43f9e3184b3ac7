#!/bin/sh
# Usage: seal.sh COMPILER ARCHIVE LINKER_INPUT...
# Joins the inputs, and the parts of Abseil that they call, into one object whose only global names
# are the C API's. So it can't clash with a program's own LLVM or Abseil, whatever their versions.
set -eu
compiler=$1 archive=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

binutil() {
  tool=$("$compiler" -print-prog-name="$1")
  shift
  "$tool" "$@"
}

# Debian builds these for executables. They are fit for a shared library too, since what Floe
# takes has no thread-local variables and uses no other library's data. See also abseil_gaps.cc.
for name in base city hash int128 low_level_hash raw_logging_internal spinlock_wait status \
  statusor strerror strings strings_internal; do
  abseil="${abseil-} -l:libabsl_$name.a"
done

# The groups are dissolved, or a later link could discard a section that our local names lie in.
# Sections of one name stay apart, so that it can still discard each.
# shellcheck disable=SC2086
"$compiler" -r -nostdlib -Wl,--force-group-allocation \
  '-Wl,--unique=.text*,--unique=.rodata*,--unique=.data*' \
  '-Wl,--unique=.gcc_except_table*,--unique=.ARM.ex*' "$@" \
  -Wl,--start-group $abseil -Wl,--end-group -o "$work/floe.o"
# objcopy makes GCC's "unique" symbols local only once they are weak. It refuses an empty list.
binutil nm "$work/floe.o" | awk 'BEGIN { print "#" } $2 == "u" { print $3 }' >"$work/unique"
binutil objcopy --weaken-symbols="$work/unique" "$work/floe.o"
binutil objcopy --strip-debug --localize-hidden --localize-symbols="$work/unique" --wildcard \
  --keep-global-symbol='floe_*' \
  --keep-global-symbol='__jit_debug_*' \
  --keep-global-symbol='*_Unwind_Find_*' \
  "$work/floe.o"
binutil ar rcsD "$archive" "$work/floe.o"
