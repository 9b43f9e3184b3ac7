#include "src/sandbox/passes/guest_stack.h"

#include <algorithm>

#include "src/ir/debug_info.h"
#include "src/ir/limits.h"
#include "src/sandbox/passes/guest_editor.h"
#include "src/support/bits.h"

namespace floe::sandbox {
namespace {

constexpr uint32_t kUnplaced = ~uint32_t{0};

class FrameBuilder {
 public:
  FrameBuilder(GuestEditor& editor, uint64_t floor)
      : e_(editor), cfg_(editor.cfg()), floor_(floor), moves_pointer_(cfg_.moves_guest_stack()) {}

  void Run() {
    LayOut();
    if (size_ == 0 && !moves_pointer_) return;
    // A leaf's frame lies below the stack pointer, where nothing else can come.
    moves_pointer_ |= makes_calls_;
    // Each use computes the address afresh, so only the frame's own takes a register for long.
    const auto locate = [this](Value value) {
      return IsSlot(value) ? e_.Offset(frame_, offsets_[cfg_[value].a<SlotId>()]) : value;
    };
    for (const NodeId node : nodes_to_edit_) {
      const Value exit = moves_pointer_ ? ExitOf(node) : kNo<Value>;
      e_.Open(node);
      if (node == NodeId::kEntry) EmitPrologue();
      for (const Value value : e_.Rest()) {
        if (value == exit) EmitEpilogue();
        e_.Redefine(MapOperands(cfg_, cfg_[value], locate));
        if (e_.is_at_terminator()) MapEdgeArguments(cfg_, e_.edges(), locate);
      }
    }
    e_.WriteTrapNodes();
  }

 private:
  bool IsSlot(Value value) const { return cfg_[value].op() == Op::kSlot; }

  // Only the slots that something still uses take room.
  void LayOut() {
    offsets_.Assign(cfg_.slots().size(), kUnplaced);
    for (const NodeId node : cfg_.nodes()) {
      bool needs_edit = node == NodeId::kEntry;
      const auto visit = [&](Value value) {
        if (!IsSlot(value)) return;
        needs_edit = true;
        Place(cfg_[value].a<SlotId>());
      };
      for (const Value value : cfg_.body(node)) {
        makes_calls_ |= cfg_[value].op() == Op::kCall;
        needs_edit |= cfg_[value].op() == Op::kReturn;
        cfg_.ForEachOperand(cfg_[value], visit);
      }
      for (const EdgeId edge : cfg_.edges(node)) {
        std::ranges::for_each(cfg_.list(cfg_.edge(edge).args), visit);
      }
      if (needs_edit) nodes_to_edit_.push_back(node);
    }
    size_ = AlignUp(size_, kGuestStackAlignment);
  }

  void Place(SlotId id) {
    if (offsets_[id] != kUnplaced) return;
    const Slot& slot = cfg_.slots()[id];
    const uint64_t alignment = uint64_t{1} << slot.align_log2;
    alignment_ = std::max(alignment_, alignment);
    size_ = AlignUp(size_, alignment);
    offsets_[id] = std::min<uint64_t>(size_, kMaxFrameBytes);
    size_ += std::max(slot.size, 1U);
  }

  bool IsRealigned() const { return alignment_ > kGuestStackAlignment; }

  void EmitPrologue() {
    old_pointer_ = e_.LoadStackPointer();
    const uint64_t least = floor_ + size_ + (IsRealigned() ? alignment_ : 0);
    const bool can_fit = size_ <= kMaxFrameBytes && FitsUnsigned(least, e_.word().bits());
    e_.TrapIf(e_.Compare(can_fit ? IntPredicate::kUlt : IntPredicate::kUle, old_pointer_,
                         e_.Word(can_fit ? least : ~uint64_t{0})),
              Fault::kStackOverflow);
    // As an offset, it would fold into each access and keep two pointers alive.
    frame_ = e_.Sub(old_pointer_, e_.Word(size_));
    if (IsRealigned()) frame_ = e_.And(frame_, e_.Word(-alignment_));
    if (moves_pointer_) e_.StoreStackPointer(frame_);
  }

  void EmitEpilogue() {
    e_.StoreStackPointer(IsRealigned() ? old_pointer_ : e_.Offset(frame_, size_));
  }

  // Where the frame is given up: at a return, or at the tail call before it. None if never.
  Value ExitOf(NodeId node) const {
    const std::span<const Value> body = cfg_.body(node);
    if (body.empty() || cfg_[body.back()].op() != Op::kReturn) return kNo<Value>;
    for (size_t i = body.size() - 1; i-- > 0;) {
      const Inst inst = cfg_[body[i]];
      if (inst.op() == Op::kCall && cfg_.call_site(inst).tail != TailKind::kNone) return body[i];
      if (inst.op() != Op::kResult) break;
    }
    return body.back();
  }

  GuestEditor& e_;
  Cfg& cfg_;
  const uint64_t floor_;
  bool moves_pointer_;
  bool makes_calls_ = false;
  IdVector<SlotId, uint32_t> offsets_;
  Vector<NodeId> nodes_to_edit_;
  uint64_t size_ = 0;
  uint64_t alignment_ = kGuestStackAlignment;
  Value old_pointer_ = kNo<Value>;
  Value frame_ = kNo<Value>;
};

}  // namespace

void MoveSlotsToGuestStack(Cfg& cfg, uint64_t floor) {
  GuestEditor editor(cfg);
  if (cfg.moves_guest_stack() || !cfg.slots().empty()) FrameBuilder(editor, floor).Run();
  cfg.slots().Clear();
  // A debugger would take the guest's addresses for its own.
  if (cfg.debug() != nullptr) cfg.debug()->variables.Clear();
  for (const Value value : cfg.values()) {
    if (cfg[value].op() == Op::kUndef) editor.MakeZero(value);
  }
}

}  // namespace floe::sandbox
