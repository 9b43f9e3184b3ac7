#!/bin/bash
# Compiles the guest's C library to one bitcode module for each host, and prints C++ source that
# holds the bytes of the module that suits whichever host it is compiled for.
# Usage: build.sh SOURCE.c...
set -euo pipefail
sources=("$@")
root=$(dirname "$0")/../../.. # Not the current folder, in an embedder's build.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

print_module() {
  for source in "${sources[@]}"; do
    clang-19 --target="$1" -std=gnu17 -Os -ffreestanding -nostdlibinc -iquote "$root" \
      -fno-strict-aliasing -fno-vectorize -fno-slp-vectorize -fno-ident -fno-pic \
      -fno-math-errno -fomit-frame-pointer -fdiscard-value-names \
      -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Werror \
      -emit-llvm -c "$source" -o "$work/$(basename "$source" .c).bc"
  done
  # A third of the size would go to attributes that name the baseline processor, and to the symbol
  # table for linkers, which llvm-modextract leaves behind.
  llvm-link-19 -S "$work"/*.bc |
    sed -E '/^attributes/s/ "[a-z-]+"="[^"]*"//g' |
    llvm-as-19 --preserve-bc-uselistorder=false |
    llvm-modextract-19 -b -n 0 -o - |
    od -An -v -to1 |
    sed 's/ /\\/g; s/.*/"&"/'
}

echo '#include "src/sandbox/guest_library.h"'
echo 'std::string_view floe::sandbox::GuestLibraryBitcode() {'
echo 'alignas(4) static constexpr char kBytes[] ='
echo '#ifdef __arm__'
print_module armv7-unknown-linux-gnueabihf
echo '#else'
print_module x86_64-pc-linux-gnu
echo '#endif'
echo '; return {kBytes, sizeof kBytes - 1}; }'
