#include "src/target/arm32/asm/unwind.h"

#include "src/code/bytes.h"
#include "src/support/bits.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/printer.h"

namespace floe::arm32 {
namespace {

// The instructions' first bytes. They work on a virtual stack pointer.
enum : uint8_t {
  kRaise = 0x00,  // By 4 to 256 bytes.
  kLower = 0x40,
  kPopSet = 0x80,       // Twelve bits for r4 to r15.
  kSetFrom = 0x90,      // A core register.
  kPopRunAndLr = 0xa8,  // From r4 up.
  kRaiseFar = 0xb2,
  kPopDoubles = 0xc9,  // The first and the count, less one.
  kPopDoublesFromD8 = 0xd0,
};

void Raise(uint32_t bytes, UnwindProgram& program) {
  constexpr uint32_t kNear = 0x100;
  constexpr uint32_t kFar = 0x204;
  if (bytes >= kFar) {
    program.push_back(kRaiseFar);
    return AppendUleb128((bytes - kFar) / 4, program);
  }
  if (bytes > kNear) {
    Raise(kNear, program);
    bytes -= kNear;
  }
  if (bytes != 0) program.push_back(kRaise | (bytes / 4 - 1));
}

void PopCore(uint32_t set, UnwindProgram& program) {
  const uint32_t run = (set & ~UnitsOf(kLr)) >> 4;
  if (std::has_single_bit(run + 1) && run != 0) {
    program.push_back(kPopRunAndLr | Log2(run));
  } else {
    program.push_back(kPopSet | set >> 12);
    program.push_back(set >> 4);
  }
}

}  // namespace

UnwindProgram UnwindInstructions(const FrameShape& frame) {
  UnwindProgram program;
  if (frame.has_frame_pointer) {
    program.push_back(kSetFrom | NumberOf(kFramePointer));
    const uint32_t below = frame.frame_pointer_offset() + frame.double_bytes();
    if (below != 0) program.push_back(kLower | (below / 4 - 1));
  } else {
    Raise(frame.locals, program);
  }
  if (frame.num_doubles != 0 && frame.first_double == 8) {
    program.push_back(kPopDoublesFromD8 | (frame.num_doubles - 1));
  } else if (frame.num_doubles != 0) {
    program.push_back(kPopDoubles);
    program.push_back(frame.first_double << 4 | (frame.num_doubles - 1));
  }
  if (frame.core != 0) PopCore(frame.core, program);
  Raise(frame.room, program);
  return program;
}

std::string UnwindDirectives(const FrameShape& frame) {
  std::string text;
  if (frame.room != 0) AppendTo(text, "\t.pad #", frame.room, "\n");
  if (frame.core != 0) AppendTo(text, "\t.save ", RegisterList(kR0, frame.core), "\n");
  if (frame.has_frame_pointer) {
    AppendTo(text, "\t.setfp r11, sp, #", frame.frame_pointer_offset(), "\n");
  }
  if (frame.num_doubles != 0) {
    AppendTo(text, "\t.vsave ", RegisterList(D(frame.first_double), LowMask(frame.num_doubles)),
             "\n");
  }
  if (frame.locals != 0) AppendTo(text, "\t.pad #", frame.locals, "\n");
  return text;
}

}  // namespace floe::arm32
