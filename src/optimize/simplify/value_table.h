// Value numbering: remembers what each instruction has given, and in which node.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_VALUE_TABLE_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_VALUE_TABLE_H_

#include <bit>
#include <cstdint>
#include <utility>

#include "src/ir/cfg.h"

namespace floe {

// Open addressing. It keeps only the latest value of each instruction.
class ValueTable {
 public:
  struct Entry {
    Inst key = {Op::kUndef, kVoid};
    Value value = kNo<Value>;
    NodeId node = kNo<NodeId>;
  };

  void Reset(uint32_t expected) {
    entries_.assign(std::bit_ceil(expected + kLeastSize), {});
    size_ = 0;
  }

  // A new entry has no value, and the caller must give it one before the next call. The key's flags
  // must be clear.
  Entry& Find(const Cfg& cfg, Inst key) {
    if (2 * size_ >= entries_.size()) Grow(cfg);
    Entry& entry = Probe(cfg, key);
    if (entry.value == kNo<Value>) {
      entry.key = key;
      ++size_;
    }
    return entry;
  }
  // Adds nothing.
  const Entry& Peek(const Cfg& cfg, Inst key) { return Probe(cfg, key); }

 private:
  static constexpr uint32_t kLeastSize = 16;

  // Equal constants need not be one Value, so these two look inside floating operands.
  static uint32_t HashOf(const Cfg& cfg, Inst key) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t hash = IndexOf(key.op()) + (uint64_t{key.type().raw()} << 8);
    for (unsigned i = 0; i < 3; ++i) {
      uint32_t field = IndexOf(key.operand(i));
      if (i < key.info().num_fixed() && cfg[key.operand(i)].is_floating()) {
        const Inst leaf = cfg[key.operand(i)];
        field = ~leaf.a<uint32_t>() + 31 * leaf.b<uint32_t>();
      }
      hash = (std::rotl(hash, 23) + field) * kGoldenRatio;
    }
    return hash >> 32;
  }
  static bool AreEqual(const Cfg& cfg, Inst x, Inst y) {
    for (unsigned i = 0; i < x.info().num_fixed() && x.op() == y.op(); ++i) {
      if (cfg.AreSame(x.operand(i), y.operand(i))) x.set_field(i, y.operand(i));
    }
    return x == y;
  }

  Entry& Probe(const Cfg& cfg, Inst key) {
    for (uint32_t i = HashOf(cfg, key);; ++i) {
      Entry& entry = entries_[i & (entries_.size() - 1)];
      if (entry.value == kNo<Value> || AreEqual(cfg, key, entry.key)) return entry;
    }
  }

  void Grow(const Cfg& cfg) {
    std::swap(entries_, old_entries_);
    entries_.assign(4 * old_entries_.size(), {});
    for (const Entry& entry : old_entries_) {
      if (entry.value != kNo<Value>) Probe(cfg, entry.key) = entry;
    }
  }

  Vector<Entry> entries_;
  Vector<Entry> old_entries_;
  uint32_t size_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_VALUE_TABLE_H_
