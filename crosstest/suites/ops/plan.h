// Reads the two files that say which operations to run, and on what.
//
// PLAN has a line for each operation: its name, the offset and count of its rows in ROWS, whether
// its slots are misaligned, and then "LANES BITS IS_FLOAT" for each slot. The slots are the result
// and three operands; a row is the operands' bytes, end to end.
#ifndef FLOE_CROSSTEST_OPS_PLAN_H_
#define FLOE_CROSSTEST_OPS_PLAN_H_

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kSlots = 4, kMargin = 16, kMaxWindow = 4096, kFiller = 0xcd };

typedef unsigned char Byte;
typedef void Function(Byte* out, Byte* a, Byte* b, Byte* c, void* callee);

typedef struct {
  int lanes, bits, is_float;
} Slot;

typedef struct {
  char name[256];
  long offset;
  int rows, misaligned;
  Slot slots[kSlots];
} Operation;

// Each slot with its margin, and the signal that ended the call, if any did.
typedef struct {
  Byte windows[kSlots][kMaxWindow];
  int signal;
} State;

static void Require(bool condition, const char* what) {
  if (condition) return;
  printf("driver: %s\n", what);
  exit(2);
}

static int SlotSize(Slot slot) { return (slot.lanes * slot.bits + 7) / 8; }

static int WindowSize(const Operation* operation, int k) {
  return kMargin + SlotSize(operation->slots[k]) + operation->misaligned;
}

static double FloatLane(Slot slot, const Byte* value, int lane) {
  union {
    float narrow;
    double wide;
  } bits;
  memcpy(&bits, value + lane * slot.bits / 8, slot.bits / 8);
  return slot.bits == 32 ? bits.narrow : bits.wide;
}

static bool IsNative(Slot slot) { return slot.is_float && (slot.bits == 32 || slot.bits == 64); }

static int Bit(Slot slot, const Byte* value, int lane, int bit) {
  int at = lane * slot.bits + bit;
  return value[at / 8] >> at % 8 & 1;
}

static bool IsNan(Slot slot, const Byte* value, int lane) {
  if (IsNative(slot)) return isnan(FloatLane(slot, value, lane));
  int exponent = slot.bits == 16 ? 10 : slot.bits - 16;
  for (int bit = exponent; bit < slot.bits - 1; ++bit) {
    if (!Bit(slot, value, lane, bit)) return false;
  }
  for (int bit = 0; bit < (slot.bits == 80 ? 63 : exponent); ++bit) {
    if (Bit(slot, value, lane, bit)) return true;
  }
  return false;
}

// Erases what LLVM leaves unspecified: the padding in a last byte, and which NaN a NaN is.
static void Canonicalize(Slot slot, Byte* value) {
  int used = slot.lanes * slot.bits % 8;
  if (used) value[SlotSize(slot) - 1] &= (1 << used) - 1;
  for (int lane = 0; slot.is_float && lane < slot.lanes; ++lane) {
    if (IsNan(slot, value, lane)) {
      memset(value + lane * slot.bits / 8, 0xff, slot.bits / 8);
    }
  }
}

static void ReadRow(const Operation* operation, FILE* rows, State* input) {
  for (int k = 0; k < kSlots; ++k) {
    size_t size = k == 0 ? 0 : SlotSize(operation->slots[k]);
    Require(WindowSize(operation, k) <= kMaxWindow, "a slot is too large");
    memset(input->windows[k], kFiller, WindowSize(operation, k));
    Require(fread(input->windows[k] + kMargin, 1, size, rows) == size, "the rows end early");
  }
}

static bool ReadOperation(FILE* plan, Operation* operation) {
  if (fscanf(plan, "%255s %ld %d %d", operation->name, &operation->offset, &operation->rows,
             &operation->misaligned) != 4) {
    return false;
  }
  for (Slot* slot = operation->slots; slot < operation->slots + kSlots; ++slot) {
    Require(fscanf(plan, "%d %d %d", &slot->lanes, &slot->bits, &slot->is_float) == 3, "bad plan");
  }
  return true;
}

#endif  // FLOE_CROSSTEST_OPS_PLAN_H_
