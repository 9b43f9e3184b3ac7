#!/bin/sh
# Usage: link.sh STATIC SHARED LINKER_INPUT...
# Joins the inputs into one object whose only global names are the API's, and makes both libraries
# of that. So neither can clash with a program's own LLVM, whatever its version.
set -eu
static=$1 shared=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The groups are dissolved, or a later link could discard a section that our local names lie in.
ld -r --force-group-allocation "$@" -o "$work/floe.o"
# objcopy makes GCC's "unique" symbols local only once they are weak. It refuses an empty list.
nm "$work/floe.o" | awk 'BEGIN { print "#" } $2 == "u" { print $3 }' >"$work/unique"
objcopy --weaken-symbols="$work/unique" "$work/floe.o"
objcopy --strip-debug --localize-hidden --localize-symbols="$work/unique" --wildcard \
  --keep-global-symbol='floe_*' \
  --keep-global-symbol='_ZN4floe*' \
  --keep-global-symbol='_ZNK4floe*' \
  --keep-global-symbol='__jit_debug_*' \
  --keep-global-symbol=_Unwind_Find_FDE \
  --keep-global-symbol=__gnu_Unwind_Find_exidx \
  "$work/floe.o"
ar rcsD "$static" "$work/floe.o"

abseil=$(dirname "$(c++ -print-file-name=libabsl_base.so)")
c++ -shared -s "$work/floe.o" -o "$shared" -Wl,-soname,libfloe.so.0 \
  -Wl,--gc-sections,--no-undefined,-Bsymbolic-functions,--as-needed "$abseil"/libabsl_*.so -pthread
