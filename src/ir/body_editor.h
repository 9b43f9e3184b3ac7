// Walks a node's body, and writes it anew only if something is inserted. The walk must reach the
// end.

#ifndef FLOE_SRC_IR_BODY_EDITOR_H_
#define FLOE_SRC_IR_BODY_EDITOR_H_

#include <cstdint>

#include "src/ir/cfg.h"

namespace floe {

class BodyEditor {
 public:
  BodyEditor(Cfg& cfg, NodeId node)
      : cfg_(cfg),
        node_(node),
        begin_(cfg.node(node).body_begin),
        end_(cfg.node(node).body_end),
        first_new_(cfg.values().size()),
        at_(begin_),
        placed_(begin_) {}
  BodyEditor(const BodyEditor&) = delete;
  BodyEditor& operator=(const BodyEditor&) = delete;

  Cfg& cfg() const { return cfg_; }
  bool is_done() const { return at_ == end_; }
  void Advance(uint32_t count = 1) {
    at_ += count;
    if (is_rewriting_ && is_done()) CatchUp();
  }
  Value current() const { return cfg_.body_entry(at_); }
  // One of the old body's instructions, by its distance from the current one; none past either end.
  Value Nearby(int32_t distance) const {
    const uint32_t at = at_ + distance;
    return at >= begin_ && at < end_ ? cfg_.body_entry(at) : kNo<Value>;
  }
  bool IsNew(Value value) const { return IndexOf(value) >= first_new_; }

  // Just before the current instruction.
  Value Insert(Inst inst) {
    if (!is_rewriting_) cfg_.StartBody(node_);
    is_rewriting_ = true;
    CatchUp();
    return cfg_.Append(inst);
  }
  // Gives the current instruction's value a new definition.
  void Redefine(Inst inst) { cfg_[current()] = inst; }

 private:
  void CatchUp() {
    while (placed_ < at_) cfg_.Place(cfg_.body_entry(placed_++));
  }

  Cfg& cfg_;
  const NodeId node_;
  const uint32_t begin_;
  const uint32_t end_;
  const uint32_t first_new_;
  uint32_t at_;
  uint32_t placed_;
  bool is_rewriting_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_BODY_EDITOR_H_
