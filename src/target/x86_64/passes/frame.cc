#include "src/target/x86_64/passes/frame.h"
#include <bit>
#include <ranges>
#include "src/machine/confinement.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/passes/register_use.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

Address AboveStackPointer(int32_t displacement) {
  return {.displacement = displacement, .anchor = Anchor::kOutgoing, .space = MemorySpace::kFrame};
}

Units RegistersToSave(const MachineCfg& code, Features features) {
  const FrameNeeds& needs = code.frame();
  const Units of_frame = (HasBasePointer(needs) ? UnitsOf(kBasePointer) : 0) |
                         (needs.got_base != kNo<SymbolId> ? UnitsOf(kGotBase) : 0);
  Units saved = (needs.written | of_frame) & kRegisterFile.callee_saved;
  if (code.cfg().attributes().saves_all_registers) {
    const Units vectors = features.has_xmm() ? kRegisterFile[kXmm].units : 0;
    const Units clobbered = (kRegisterFile[kGpr].units | vectors) & ~kRegisterFile.callee_saved;
    saved |= RegistersUsed(code) | UnitsOf(kFrameScratch) | (needs.makes_calls ? clobbered : 0);
    // A vzeroupper changes them all.
    if (features.has(kAvx) && (saved & vectors) != 0) saved |= vectors;
    for (const Placement& placement : code.layout()) {
      const MachineInst& last = code.terminator(placement.node);
      if (last.opcode == kReturn) saved &= ~RegistersOf(code, last);
    }
  }
  return saved & ~(needs.needs_frame_pointer ? UnitsOf(kRbp) : 0);
}

class FrameBuilder {
 public:
  FrameBuilder(MachineCfg& code, Units saved, uint8_t vector_bytes)
      : code_(code),
        needs_(code.frame()),
        out_(code, 8),
        saved_vectors_(saved & kRegisterFile[kXmm].units),
        vector_bytes_(vector_bytes) {
    for (Units rest = saved & kRegisterFile[kGpr].units; rest != 0; rest &= rest - 1)
      saved_.push_back(static_cast<Reg>(std::countr_zero(rest)));
  }

  void Run(uint32_t local_bytes, bool is_sandboxed) {
    LayOut(local_bytes);
    // There, one read far below the frame stands for those of each page.
    is_guarded_ = is_sandboxed && ProbeDistance(depth(), needs_.makes_calls) != 0;
    out_.InsertFrame([this] { AddPrologue(); }, [this](NodeId) { AddEpilogue(); });
  }

 private:
  // The distance from the CFA to rsp: once the registers are pushed, and in the end.
  int32_t pushed_bytes() const { return 8 * (1 + needs_.needs_frame_pointer + saved_.size()); }
  int32_t depth() const { return pushed_bytes() + adjustment_; }

  void LayOut(uint32_t local_bytes) {
    FrameLayout& layout = code_.frame_layout();
    const uint32_t bytes_of_vectors = vector_bytes_ * std::popcount(saved_vectors_);
    if (bytes_of_vectors != 0) {
      vector_slot_ = code_.slots().Add({bytes_of_vectors, 0});
      layout.offsets.Add(local_bytes);
    }
    const uint32_t size = local_bytes + bytes_of_vectors;
    const bool needs_alignment = needs_.makes_calls || needs_.moves_stack_pointer || size != 0;
    const int32_t below_pushes =
        needs_alignment ? AlignUp(pushed_bytes() + size, kStackAlignment) - pushed_bytes() : 0;
    const bool uses_red_zone = !needs_.makes_calls && !needs_.moves_stack_pointer &&
                               !IsRealigned(needs_) && below_pushes <= int32_t{kRedZoneBytes} &&
                               !code_.cfg().attributes().forbids_red_zone;
    adjustment_ = uses_red_zone ? 0 : below_pushes;

    layout.depth = depth();
    layout.outgoing = {kRsp};
    layout.incoming = needs_.needs_frame_pointer ? FramePlace{kRbp, 16} : FramePlace{kRsp, depth()};
    if (!needs_.moves_stack_pointer) {
      layout.locals = {kRsp, uses_red_zone ? -below_pushes : 0};
    } else if (HasBasePointer(needs_)) {
      layout.locals = {kBasePointer};
    } else {
      layout.locals = {kRbp, 16 - depth()};
    }
  }

  void NoteDepth(int32_t bytes) {
    if (!needs_.needs_frame_pointer) out_.Add(kCfiDefCfaOffset, {}, bytes);
  }

  void AddPrologue() {
    int32_t pushed = 8;
    if (needs_.needs_frame_pointer) {
      out_.Add(kPushR, {kRbp});
      out_.Add(kCfiDefCfaOffset, {}, pushed += 8);
      out_.Add(kCfiOffset, {kRbp}, -pushed);
      out_.Add(kMovRR, {kRbp, kRsp});
      out_.Add(kCfiDefCfaRegister, {kRbp});
    }
    for (const Reg reg : saved_) {
      out_.Add(kPushR, {reg});
      NoteDepth(pushed += 8);
    }
    // Nothing has changed the registers yet, so their places can all be given at once.
    for (const Reg reg : std::views::reverse(saved_)) {
      out_.Add(kCfiOffset, {reg}, -pushed);
      pushed -= 8;
    }
    AllocateLocals();
    if (HasBasePointer(needs_)) out_.Add(kMovRR, {kBasePointer, kRsp});
    TransferVectors(kMovupsMR);
    if (needs_.got_base == kNo<SymbolId>) return;
    out_.Add({.opcode = kLoadGotBase,
              .address = {.id = IndexOf(needs_.got_base), .anchor = Anchor::kSymbol}},
             {kGotBase, kFrameScratch});
  }

  void AllocateLocals() {
    const int64_t alignment = IsRealigned(needs_) ? int64_t{1} << needs_.align_log2 : 0;
    const auto align = [&](Reg reg) {
      if (alignment != 0) out_.Add(kAndRI, {reg, reg}, -alignment);
    };
    if (adjustment_ + alignment >= kProbeInterval && !is_guarded_) {
      out_.Add({.opcode = kLeaRM, .address = AboveStackPointer(-adjustment_)}, {kFrameScratch});
      align(kFrameScratch);
      if (!needs_.needs_frame_pointer) out_.Add(kCfiDefCfa, {kFrameScratch}, depth());
      out_.Add(kProbeStack, {kFrameScratch});
      if (!needs_.needs_frame_pointer) out_.Add(kCfiDefCfaRegister, {kRsp});
      return;
    }
    if (adjustment_ == 8) {
      out_.Add(kPushR, {kRax});
    } else if (adjustment_ != 0) {
      out_.Add(kSubRI, {kRsp, kRsp}, adjustment_);
    }
    if (adjustment_ != 0) NoteDepth(depth());
    align(kRsp);
  }

  void TransferVectors(Opcode opcode) {
    Address place = {
        .id = IndexOf(vector_slot_), .anchor = Anchor::kSlot, .space = MemorySpace::kFrame};
    for (Units rest = saved_vectors_; rest != 0; rest &= rest - 1) {
      out_.Add({.opcode = opcode, .size = vector_bytes_, .address = place},
               {static_cast<Reg>(std::countr_zero(rest))});
      place.displacement += vector_bytes_;
    }
  }

  void AddEpilogue() {
    TransferVectors(kMovupsRM);
    int32_t pushed = pushed_bytes();
    if (needs_.moves_stack_pointer || IsRealigned(needs_)) {
      const Address last_push = {
          .displacement = -pushed, .anchor = Anchor::kIncoming, .space = MemorySpace::kFrame};
      out_.Add({.opcode = kLeaRM, .address = last_push}, {kRsp});
    } else if (adjustment_ != 0) {
      out_.Add(kAddRI, {kRsp, kRsp}, adjustment_);
      NoteDepth(pushed);
    }
    for (const Reg reg : std::views::reverse(saved_)) {
      out_.Add(kPopR, {reg});
      NoteDepth(pushed -= 8);
    }
    if (needs_.needs_frame_pointer) {
      out_.Add(kPopR, {kRbp});
      out_.Add(kCfiDefCfa, {kRsp}, 8);
    }
  }

  MachineCfg& code_;
  const FrameNeeds& needs_;
  Sequence out_;
  llvm::SmallVector<Reg, 6> saved_;
  const Units saved_vectors_;
  const uint8_t vector_bytes_;
  SlotId vector_slot_ = kNo<SlotId>;
  int32_t adjustment_ = 0;  // What the prologue subtracts from rsp.
  bool is_guarded_ = false;
};

}  // namespace

absl::Status LayOutFrame(MachineCfg& code, uint32_t local_bytes, const Policy& policy,
                         Features features) {
  const Units saved = RegistersToSave(code, features);
  if ((saved & kRegisterFile[kXmm].units) != 0 && features.has(kAvx512)) {
    return absl::UnimplementedError(
        "unsupported attribute no_caller_saved_registers under -mavx512f: Floe can't save zmm "
        "registers; add -mgeneral-regs-only");
  }
  FrameBuilder(code, saved, features.has(kAvx) ? kYmmBytes : 16)
      .Run(local_bytes, policy.is_sandboxed());
  return absl::OkStatus();
}

}  // namespace floe::x86_64
