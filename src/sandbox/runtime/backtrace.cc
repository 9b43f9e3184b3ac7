#include "src/sandbox/runtime/backtrace.h"

#include <cstring>
#include <optional>
#include <utility>

#include "src/abi/host.h"
#include "src/code/source_frames.h"
#include "src/link/memory/pages.h"
#include "src/sandbox/runtime/frame_rules.h"

namespace floe::sandbox {
namespace {

uint32_t OffsetIn(const Image& image, const Image::Placed& function, uintptr_t pc) {
  return pc - AddressOf(image.code[function.id].data());
}

std::optional<FrameRule> RuleAt(const Image& image, const Image::Placed& function, uintptr_t pc) {
  const uint32_t offset = OffsetIn(image, function, pc);
  return kHostAbi.unwinding == Unwinding::kArmIndex
             ? Arm32FrameRule(image.code[function.id], offset)
             : X8664FrameRule(function.frame_program, offset);
}

void AddFrames(const Image& image, uintptr_t pc, bool has_line, std::vector<Frame>& frames) {
  const Image::Placed& function = *image.Find(pc);
  std::string name(image.program.functions[function.id].name.substr(0, kMaxSourceText));
  if (function.debug == nullptr) return frames.push_back({std::move(name)});
  const DebugMetadata& metadata = *image.debug;
  const auto frame_of = [&](std::string its_name, const SourceLocation& location) {
    return Frame{std::move(its_name), PathOf(metadata, location.scope), location.line,
                 location.column, location.inlined_at != kNo<LocationId>};
  };
  SourceLocation location = {.scope = function.debug->subprogram};
  if (has_line) location = LocationAt(metadata, *function.debug, OffsetIn(image, function, pc));
  for (; location.inlined_at != kNo<LocationId>;
       location = (*function.debug)[location.inlined_at]) {
    if (frames.size() > kMaxFrames) return;
    frames.push_back(frame_of(std::string(FunctionNameOf(metadata, location.scope)), location));
  }
  frames.push_back(frame_of(std::move(name), location));
}

}  // namespace

CallStack Unwind(const Image& image, StopPoint point, std::span<const uint8_t> stack) {
  CallStack calls = {{}, point.has_line};
  while (calls.pcs.size() <= kMaxFrames) {
    const Image::Placed* function = image.Find(point.pc);
    if (function == nullptr) break;
    if (image.program.functions[function->id].origin == Function::Origin::kEntry) break;
    calls.pcs.push_back(point.pc);
    const std::optional<FrameRule> rule = RuleAt(image, *function, point.pc);
    if (!rule) break;
    uintptr_t return_address = point.link;
    if (rule->return_slot) {
      const uintptr_t slot = point.sp + *rule->return_slot - AddressOf(stack.data());
      if (slot > stack.size() - sizeof return_address) break;
      std::memcpy(&return_address, &stack[slot], sizeof return_address);
    }
    point = {return_address - 1, point.sp + rule->depth};
  }
  return calls;
}

Backtrace Symbolize(const Image& image, const CallStack& calls) {
  Backtrace trace;
  for (size_t i = 0; i < calls.pcs.size() && trace.frames.size() <= kMaxFrames; ++i)
    AddFrames(image, calls.pcs[i], i != 0 || calls.has_first_line, trace.frames);
  trace.is_truncated = trace.frames.size() > kMaxFrames;
  if (trace.is_truncated) trace.frames.resize(kMaxFrames);
  return trace;
}

}  // namespace floe::sandbox
