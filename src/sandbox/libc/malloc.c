// The heap: segregated fits with boundary tags.
//
// The heap is a row of chunks, each led by a word that holds its size, and then the unused top. A
// freed chunk merges with its free neighbours and goes in the bin for its size. A bitmap finds the
// first bin whose chunks are large enough, so a request takes constant time, and its chunk comes
// from within an eighth of the best fit.
//
// Programs free and allocate small blocks in quick succession, so those wait unmerged on a list for
// each size. The lists are merged before the heap may grow, so they never cause fragmentation.

#include "src/sandbox/libc/libc.h"

typedef struct Chunk {
  // The size, with kIsFree and kFollowsFree. A free chunk repeats its size in its last word.
  size_t header;
  // The block starts here. The links are there only while nobody owns it.
  struct Chunk* next;
  struct Chunk** link_to_this;
} Chunk;

enum { kIsFree = 1, kFollowsFree = 2 };

enum {
  kWord = sizeof(size_t),
  kUnit = 2 * kWord,
  kMinChunk = 2 * kUnit,
  kMaxQuickChunk = 512,
  // Each power of two has 1 << kStepBits bins.
  kStepBits = 3,
  kBinCount = 256,
  kBinsPerWord = kWord * CHAR_BIT,
  kGrowthStep = 64 << 10,
};

// No heap is larger, and no sum of two such sizes overflows.
#define MAX_REQUEST ((size_t)MIN(UINT32_MAX, SIZE_MAX / 4))

static struct {
  Chunk* quick[kMaxQuickChunk / kUnit + 1];
  Chunk* bins[kBinCount];
  // A bin's bit is set when it gets a chunk, and cleared when a search finds it empty.
  size_t filled[kBinCount / kBinsPerWord];
  char *top, *end;
  // The highest that the top has been. Above it, memory is still zero.
  char* untouched;
} heap;

INLINE size_t SizeOf(const Chunk* chunk) { return chunk->header & -kUnit; }
INLINE Chunk* ChunkAt(void* base, ptrdiff_t offset) { return (Chunk*)((char*)base + offset); }
INLINE Chunk* ChunkOf(void* block) { return ChunkAt(block, -kWord); }
INLINE void* BlockOf(Chunk* chunk) { return &chunk->next; }
INLINE size_t ChunkSizeFor(size_t size) { return MAX(AlignUp(size + kWord, kUnit), kMinChunk); }

INLINE unsigned BinOf(size_t size) {
  const unsigned units = size / kUnit;
  const unsigned shift = 31 - kStepBits - __builtin_clz(units | 1 << kStepBits);
  return (shift << kStepBits) + (units >> shift);
}

INLINE void Unlink(Chunk* chunk) {
  *chunk->link_to_this = chunk->next;
  if (chunk->next) chunk->next->link_to_this = chunk->link_to_this;
}

// Frees a chunk that is in use, and merges it with whatever is free on either side.
static NOINLINE void Release(Chunk* chunk) {
  size_t size = SizeOf(chunk);
  Chunk* const after = ChunkAt(chunk, size);
  if (chunk->header & kFollowsFree) {
    const size_t before = ((size_t*)chunk)[-1];
    chunk = ChunkAt(chunk, -before);
    size += before;
    Unlink(chunk);
  }
  if ((char*)after == heap.top) {
    heap.top = (char*)chunk;
    return;
  }
  if (after->header & kIsFree) {
    size += SizeOf(after);
    Unlink(after);
  }
  Chunk* const end = ChunkAt(chunk, size);
  end->header |= kFollowsFree;
  chunk->header = size | kIsFree;
  ((size_t*)end)[-1] = size;

  const unsigned bin = BinOf(size);
  chunk->link_to_this = &heap.bins[bin];
  chunk->next = heap.bins[bin];
  if (chunk->next) chunk->next->link_to_this = &chunk->next;
  heap.bins[bin] = chunk;
  heap.filled[bin / kBinsPerWord] |= (size_t)1 << bin % kBinsPerWord;
}

// Cuts a chunk that is in use in two, and returns the second.
INLINE Chunk* Split(Chunk* chunk, size_t size) {
  Chunk* const rest = ChunkAt(chunk, size);
  rest->header = SizeOf(chunk) - size;
  chunk->header -= rest->header;
  return rest;
}

// Frees what a chunk has beyond `size`, and returns its block.
static void* Trim(Chunk* chunk, size_t size) {
  if (SizeOf(chunk) - size >= kMinChunk) Release(Split(chunk, size));
  return BlockOf(chunk);
}

// Takes a free chunk out of its bin. None lies just below the top.
INLINE void Claim(Chunk* chunk) {
  Unlink(chunk);
  chunk->header -= kIsFree;
  ChunkAt(chunk, chunk->header)->header -= kFollowsFree;
}

// The request's own bin may hold chunks that are too small, so only `tries` of those are looked at.
static Chunk* FindFree(size_t size, size_t tries) {
  unsigned bin = BinOf(size);
  for (Chunk* chunk = heap.bins[bin]; chunk && tries-- > 0; chunk = chunk->next) {
    if (SizeOf(chunk) >= size) return chunk;
  }
  for (++bin; bin < kBinCount;) {
    size_t* const word = &heap.filled[bin / kBinsPerWord];
    const size_t higher = *word >> bin % kBinsPerWord;
    if (higher == 0) {
      bin = AlignUp(bin + 1, kBinsPerWord);
      continue;
    }
    bin += __builtin_ctzl(higher);
    if (heap.bins[bin]) return heap.bins[bin];
    *word -= (size_t)1 << bin % kBinsPerWord;
  }
  return NULL;
}

static void MergeQuickLists(void) {
  for (size_t units = 0; units <= kMaxQuickChunk / kUnit; ++units) {
    for (Chunk* chunk; (chunk = heap.quick[units]);) {
      heap.quick[units] = chunk->next;
      Release(chunk);
    }
  }
}

// The memory is all there from the start. Growing only says when the quick lists are next merged.
static NOINLINE bool Grow(size_t size) {
  if (!heap.top) heap.top = heap.end = heap.untouched = __floe_heap_begin + kWord;
  const size_t room = __floe_heap_end > heap.top ? __floe_heap_end - heap.top : 0;
  if (size > room) return false;
  const size_t spare = MAX((heap.top - __floe_heap_begin) / 8, kGrowthStep);
  heap.end = heap.top + MIN(size + spare, room);
  return true;
}

INLINE bool TopHolds(size_t size) { return (size_t)(heap.end - heap.top) >= size; }

INLINE void RaiseTop(size_t size) {
  heap.top += size;
  heap.untouched = MAX(heap.untouched, heap.top);
}

static NOINLINE void* Allocate(size_t request) {
  const size_t size = ChunkSizeFor(request);
  // Each round tries harder: with what is at hand, then with everything merged, then by growing.
  for (int round = 0; round < 3 && request <= MAX_REQUEST; ++round) {
    if (round == 1) MergeQuickLists();
    Chunk* chunk = FindFree(size, round == 2 ? SIZE_MAX : 4);
    if (chunk) {
      Claim(chunk);
      return Trim(chunk, size);
    }
    if (TopHolds(size) || (round == 1 && Grow(size))) {
      chunk = (Chunk*)heap.top;
      chunk->header = size;
      RaiseTop(size);
      return BlockOf(chunk);
    }
  }
  errno = ENOMEM;
  return NULL;
}

void* malloc(size_t size) {
  if (size <= kMaxQuickChunk - kWord) {
    Chunk** const list = &heap.quick[ChunkSizeFor(size) / kUnit];
    Chunk* const chunk = *list;
    if (chunk) {
      *list = chunk->next;
      return BlockOf(chunk);
    }
  }
  return Allocate(size);
}

void free(void* block) {
  if (!block) return;
  Chunk* const chunk = ChunkOf(block);
  const size_t size = SizeOf(chunk);
  if (size <= kMaxQuickChunk) {
    chunk->next = heap.quick[size / kUnit];
    heap.quick[size / kUnit] = chunk;
  } else {
    Release(chunk);
  }
}

size_t malloc_usable_size(void* block) { return block ? SizeOf(ChunkOf(block)) - kWord : 0; }

// Whether the chunk now has `size` bytes or more, taken from what follows it.
static bool Extend(Chunk* chunk, size_t size) {
  if (SizeOf(chunk) >= size) return true;
  const size_t lack = size - SizeOf(chunk);
  Chunk* const after = ChunkAt(chunk, SizeOf(chunk));
  if ((char*)after == heap.top) {
    // Moving a block of some size would need room for it twice.
    if (!TopHolds(lack) && (size < kGrowthStep || !Grow(lack))) return false;
    RaiseTop(lack);
    chunk->header += lack;
    return true;
  }
  if (!(after->header & kIsFree) || SizeOf(after) < lack) return false;
  Claim(after);
  chunk->header += SizeOf(after);
  return true;
}

static NOINLINE void* Resize(void* block, size_t size) {
  void* moved = NULL;
  if (size > 0) {
    if (size <= MAX_REQUEST && Extend(ChunkOf(block), ChunkSizeFor(size))) {
      return Trim(ChunkOf(block), ChunkSizeFor(size));
    }
    moved = malloc(size);
    if (!moved) return NULL;
    memcpy(moved, block, malloc_usable_size(block));
  }
  free(block);
  return moved;
}

void* realloc(void* block, size_t size) {
  if (!block) return malloc(size);
  const size_t room = SizeOf(ChunkOf(block)) - kWord;
  return size > 0 && size <= room && room - size < kMinChunk ? block : Resize(block, size);
}

void* calloc(size_t count, size_t size) {
  const size_t total = ArraySize(count, size);
  char* const untouched = heap.untouched;
  char* const block = malloc(total);
  if (block && block < untouched) memset(block, 0, MIN(total, (size_t)(untouched - block)));
  return block;
}

NOINLINE void* memalign(size_t alignment, size_t size) {
  if (alignment <= kUnit) return malloc(size);
  if ((alignment | size) > MAX_REQUEST) return malloc(SIZE_MAX);
  alignment = (size_t)2 << (kBinsPerWord - 1 - __builtin_clzl(alignment - 1));
  // What lies before the aligned block must be large enough to be a chunk.
  char* const block = malloc(ChunkSizeFor(size) + alignment + kMinChunk);
  if (!block) return NULL;
  const size_t lead = AlignUp((uintptr_t)block + kMinChunk, alignment) - (uintptr_t)block;
  Chunk* const aligned = Split(ChunkOf(block), lead);
  Release(ChunkOf(block));
  return Trim(aligned, ChunkSizeFor(size));
}
