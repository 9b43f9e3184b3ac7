// Says where a global variable is. LLVM's optimiser may have split it into several globals, or put
// a constant in its place.

#ifndef FLOE_SRC_LINK_DWARF_GLOBAL_LOCATIONS_H_
#define FLOE_SRC_LINK_DWARF_GLOBAL_LOCATIONS_H_

#include <cstdint>
#include <optional>
#include <span>
#include "src/link/dwarf/context.h"

namespace floe::dwarf {

class GlobalLocations {
 public:
  explicit GlobalLocations(Context& context) : context_(context) {}

  std::optional<DiValue> ConstantOf(const DiGlobalVariable& variable) const;
  // Each gives an expression, which lasts until the next call. It is empty if there is no saying.
  const Bytes& Locate(const DiGlobalVariable& variable);
  const Bytes& AddressAsValue(GlobalId global);

 private:
  struct Piece {
    uint64_t offset_bits;
    uint64_t size_bits;  // Zero for the whole variable.
    GlobalId global;
    std::span<const uint64_t> operations;
  };

  bool AddAddress(GlobalId id, Bytes& out) const;
  bool Translate(const Piece& piece, Bytes& out) const;
  void EndPiece(uint64_t bits);

  Context& context_;
  Vector<Piece> pieces_;
  Bytes piece_;
  Bytes result_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_GLOBAL_LOCATIONS_H_
