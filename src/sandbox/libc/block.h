// The widest run of bytes that every processor of the target compares at once: an SSE2 vector, or
// a word. The memory and string functions are written once, in terms of it.

#ifndef FLOE_SRC_SANDBOX_LIBC_BLOCK_H_
#define FLOE_SRC_SANDBOX_LIBC_BLOCK_H_

#include "src/sandbox/libc/libc.h"

// Has kMarkBits bits for each byte of a block, the first byte's lowest. Some are set if the byte is
// marked.
typedef uint32_t Marks;

#ifdef __SSE2__

typedef char Block __attribute__((vector_size(16)));
enum { kMarkBits = 1 };

INLINE Block Repeat(char byte) { return (Block){0} + byte; }
INLINE Marks Equal(Block a, Block b) { return __builtin_ia32_pmovmskb128(a == b); }
INLINE Marks Different(Block a, Block b) { return Equal(a, b) ^ 0xffff; }

#else

typedef uint32_t Block;
enum { kMarkBits = 8 };

INLINE Block Repeat(unsigned char byte) { return byte * 0x01010101u; }
INLINE Marks Different(Block a, Block b) { return a ^ b; }

// The sum carries into a byte's top bit unless its other seven are zero.
INLINE Marks Equal(Block a, Block b) {
  const Block low = Repeat(0x7f);
  return ~((((a ^ b) & low) + low) | (a ^ b) | low);
}

#endif

enum { kBlock = sizeof(Block) };

// A `type` at any alignment.
#define UNALIGNED(type, address) \
  (((struct __attribute__((packed)) { type value; }*)(address))->value)

INLINE Block Load(const char* address) { return UNALIGNED(Block, address); }
INLINE void Store(char* address, Block block) { UNALIGNED(Block, address) = block; }
INLINE size_t FirstMarked(Marks marks) { return __builtin_ctz(marks) / kMarkBits; }

#endif  // FLOE_SRC_SANDBOX_LIBC_BLOCK_H_
