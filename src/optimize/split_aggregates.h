// Scalar replacement of aggregates: gives each field of a local variable a slot of its own, which
// promote-allocas then turns into values.

#ifndef FLOE_SRC_OPTIMIZE_SPLIT_AGGREGATES_H_
#define FLOE_SRC_OPTIMIZE_SPLIT_AGGREGATES_H_

#include <bitset>
#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/ir/editor.h"

namespace floe {

// A slot is split if it is small, its address doesn't escape, and every access has a constant
// offset and size. Copies and fills of it become loads and stores of its pieces.
class SplitAggregates {
 public:
  // Returns whether it has split any.
  bool Run(Cfg& cfg, const BlockOrder& order);

 private:
  static constexpr uint32_t kMaxBytes = 255;
  using Cuts = std::bitset<kMaxBytes + 1>;

  struct Address {
    SlotId slot = kNo<SlotId>;
    int32_t offset = 0;
  };

  struct Variable {
    Cuts cuts = {};  // The offsets at which an access begins or ends.
    bool can_split = true;
    bool is_scalar = true;  // Every access is a load or a store of the slot itself, of `type`.
    bool has_wide_access = false;
    Type type = kVoid;
    uint32_t first_piece = 0;
    uint32_t num_pieces = 0;
  };

  struct Piece {
    uint32_t offset;
    uint32_t bytes;
    Type type = kVoid;
    Value slot = kNo<Value>;
  };

  struct Slice {
    Address address;
    Type type;
  };

  struct Copy {
    Address to;
    Address from;
    uint32_t bytes;
  };

  Address AddressOf(Value value) const;
  bool CanSplit(Address address) const {
    return address.slot != kNo<SlotId> && variables_[address.slot].can_split;
  }
  void FindAccesses(const BlockOrder& order);
  void Note(Value value);
  void Escape(Value value);
  bool Cut(Address address, uint64_t bytes);
  void SpreadCuts();
  bool CutBlobs();
  void MakePieces();
  void ChooseTypes();
  std::span<Piece> PiecesAt(Address address, uint32_t bytes);

  void Rewrite(Editor& editor);
  Value LoadPieces(Editor& editor, Address address, Type type);
  void StorePieces(Editor& editor, Address address, Value value);
  void RewriteCopy(Editor& editor, Inst inst);
  void RewriteFill(Editor& editor, Inst inst);

  Cfg* cfg_ = nullptr;
  IdVector<Value, Address> addresses_;
  IdVector<SlotId, Variable> variables_;
  Vector<Slice> slices_;
  Vector<Copy> copies_;  // Between two slots.
  Vector<Piece> pieces_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SPLIT_AGGREGATES_H_
