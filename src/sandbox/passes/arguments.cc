#include "src/sandbox/passes/arguments.h"

#include <algorithm>
#include <bit>

#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe::sandbox {
namespace {

constexpr unsigned kListAlignLog2 = 4;

struct Extent {
  uint64_t size;
  unsigned align_log2;
};

// Of an argument that is passed in memory.
Extent ExtentOf(const Cfg& cfg, Type type, const ArgAttributes& attributes) {
  Extent extent = {attributes.byval_size, attributes.align_log2};
  if (!attributes.is_byval) {
    const AggregateType* whole = type.is_aggregate() ? &cfg.module().aggregate(type) : nullptr;
    extent = whole != nullptr ? Extent{whole->size, whole->align_log2}
                              : Extent{type.bytes(), Log2(std::bit_ceil(type.bytes()))};
  }
  return {std::min<uint64_t>(extent.size, kMaxFrameBytes),
          std::clamp<unsigned>(extent.align_log2, Log2(cfg.abi().pointer_bytes),
                               cfg.abi().max_stack_align_log2)};
}

}  // namespace

ArgumentLowering::ArgumentLowering(GuestEditor& editor)
    : e_(editor), cfg_(editor.cfg()), own_(cfg_.signature()) {
  if (own_.is_variadic) own_list_ = cfg_.AddParam(e_.word());
  cfg_.signature() = {.convention = own_.convention};
}

Inst ArgumentLowering::LowerCall(Inst call) {
  CallSite& site = cfg_.call_site(call);
  const Signature signature = site.signature;
  site.signature = {.convention = signature.convention};
  if (!signature.is_variadic && std::ranges::none_of(signature.args, &ArgAttributes::is_byval)) {
    return call;
  }

  const std::span<const Value> given = cfg_.list(call.list());
  Values args(given.begin(), given.end());
  taken_ = 0;
  bool may_jump = site.tail == TailKind::kMust && signature.is_variadic == own_.is_variadic;
  Value list = own_list_;
  if (signature.is_variadic) {
    if (!may_jump) list = Pack(signature, args);
    args.truncate(std::min<size_t>(signature.num_named, args.size()));
  }
  CopyByValue(signature, args);
  if (!may_jump || !ReplaceOwnCopies(signature, args)) site.tail = TailKind::kNone;
  if (signature.is_variadic) args.push_back(list);
  call.set_field(1, cfg_.AddList(args));
  return call;
}

void ArgumentLowering::LowerVaStart(Inst inst) {
  if (!own_.is_variadic) return e_.Trap(Fault::kBadCall);
  e_.CopyBytes(inst.a(), own_list_, cfg_.abi().va_list_bytes);
}

void ArgumentLowering::LowerVaCopy(Inst inst) {
  e_.CopyBytes(inst.a(), inst.b(), cfg_.abi().va_list_bytes);
}

// A slot past the limit makes a frame that never fits.
Value ArgumentLowering::Take(uint64_t size, unsigned align_log2) {
  if (slot_ == kNo<Value>) slot_ = cfg_.AddSlot({0, kListAlignLog2});
  const uint64_t offset = AlignUp(taken_, uint64_t{1} << align_log2);
  taken_ = std::min<uint64_t>(offset + size, kMaxFrameBytes + 1);
  Slot& slot = cfg_.slots()[cfg_[slot_].a<SlotId>()];
  slot.size = std::max<uint32_t>(slot.size, taken_);
  slot.align_log2 = std::max<unsigned>(slot.align_log2, align_log2);
  return e_.Offset(slot_, offset);
}

void ArgumentLowering::CopyByValue(const Signature& signature, Values& args) {
  for (uint32_t i = 0; i < args.size(); ++i) {
    const ArgAttributes& attributes = signature.arg(i);
    if (!attributes.is_byval || cfg_.type(args[i]) != e_.word()) continue;
    const Value copy = Take(attributes.byval_size, attributes.align_log2);
    e_.CopyBytes(copy, args[i], attributes.byval_size);
    args[i] = copy;
  }
}

// A musttail call outlives this frame, so its copies go where this function's own are.
bool ArgumentLowering::ReplaceOwnCopies(const Signature& signature, Values& args) {
  for (uint32_t i = 0; i < args.size(); ++i) {
    const ArgAttributes& attributes = signature.arg(i);
    if (!attributes.is_byval || cfg_.type(args[i]) != e_.word()) continue;
    if (i >= cfg_.params().size() || cfg_.type(cfg_.params()[i]) != e_.word() ||
        !own_.arg(i).is_byval || own_.arg(i).byval_size != attributes.byval_size) {
      return false;
    }
    e_.CopyBytes(cfg_.params()[i], args[i], attributes.byval_size);
    args[i] = cfg_.params()[i];
  }
  return true;
}

void ArgumentLowering::PutInMemory(Value arg, const ArgAttributes& attributes) {
  const Extent extent = ExtentOf(cfg_, cfg_.type(arg), attributes);
  const Value place = Take(extent.size, extent.align_log2);
  if (attributes.is_byval && cfg_.type(arg) == e_.word()) {
    e_.CopyBytes(place, arg, attributes.byval_size);
  } else {
    e_.StoreAligned(place, arg);
  }
}

Value ArgumentLowering::Pack(const Signature& signature, const Values& args) {
  const Value list = Take(cfg_.abi().va_list_bytes, kListAlignLog2);
  switch (cfg_.abi().va_list_kind) {
    case VaListKind::kPointer: FillPointerList(list, signature, args); break;
    case VaListKind::kSystemV: FillSystemVList(list, signature, args); break;
  }
  return list;
}

// The front end has expanded va_arg for the real convention, so each argument goes to the save area
// exactly if it would have had a register.
void ArgumentLowering::FillSystemVList(Value list, const Signature& signature, const Values& args) {
  using List = SystemVVaList;
  const Value saved = Take(List::kFloats.end, kListAlignLog2);
  e_.StoreAligned(e_.Offset(list, List::kStackField), Take(0, kListAlignLog2));
  e_.StoreAligned(e_.Offset(list, List::kSaveAreaField), saved);
  uint32_t next_integer = 0;
  uint32_t next_float = List::kIntegers.end;
  for (uint32_t i = 0;; ++i) {
    if (i == std::min<size_t>(signature.num_named, args.size())) {
      e_.StoreAligned(list, e_.Word(uint64_t{next_float} << 32 | next_integer));
    }
    if (i == args.size()) return;
    const Type type = cfg_.type(args[i]);
    const bool may_have_register =
        !signature.arg(i).is_byval && !type.is_aggregate() && type != kF80 && type.bits() <= 128;
    uint32_t& next = type.is_int() ? next_integer : next_float;
    const List::Registers& registers = type.is_int() ? List::kIntegers : List::kFloats;
    const uint32_t bytes = AlignUp(type.bytes(), registers.stride);
    const bool is_named = i < signature.num_named;
    if (may_have_register && next + bytes <= registers.end) {
      if (!is_named) e_.StoreAligned(e_.Offset(saved, next), args[i]);
      next += bytes;
    } else if (!is_named) {
      PutInMemory(args[i], signature.arg(i));
    }
  }
}

void ArgumentLowering::FillPointerList(Value list, const Signature& signature, const Values& args) {
  e_.StoreAligned(list, Take(0, Log2(cfg_.abi().pointer_bytes)));
  for (uint32_t i = signature.num_named; i < args.size(); ++i) {
    PutInMemory(args[i], signature.arg(i));
  }
}

}  // namespace floe::sandbox
