#!/bin/sh
# The host must outlive a faulty decoder, and then draw the image with a sound one.
# Usage: sandboxed_decoder_test.sh HOST GUEST.c
set -eu
host=$(realpath "$1")
guest=$(realpath "$2")
cd "$TEST_TMPDIR"

clang-19 -O1 -c -emit-llvm -DSTBI_ONLY_PNM "$guest" -o sound.bc
clang-19 -O1 -c -emit-llvm -DSTBI_ONLY_PNM -DFAULTY "$guest" -o faulty.bc
printf 'P5 4 2 255\n\000\100\200\300\377\200\100\377' >image.pgm
"$host" image.pgm faulty.bc sound.bc >drawn
diff - drawn <<END
faulty.bc: trap: out-of-bounds in decode
 .+#
#+.#
END
