#include "src/link/dwarf/global_locations.h"
#include <algorithm>
#include "src/ir/dwarf.h"

namespace floe::dwarf {

std::optional<DiValue> GlobalLocations::ConstantOf(const DiGlobalVariable& variable) const {
  const auto& only = context_.debug.Get<DiGlobalExpression>(variable.first_expression);
  const std::span<const uint64_t> elements =
      context_.debug.Get<DiExpression>(only.expression).elements;
  if (elements.size() != 3 || (elements[0] != DW_OP_constu && elements[0] != DW_OP_consts) ||
      elements[2] != DW_OP_stack_value) {
    return std::nullopt;
  }
  DiValue value;
  value.bits = 64;
  value.words[0] = elements[1];
  return value;
}

const Bytes& GlobalLocations::Locate(const DiGlobalVariable& variable) {
  pieces_.clear();
  for (MetadataId id = variable.first_expression; id != kNoMetadata;) {
    const auto& node = context_.debug.Get<DiGlobalExpression>(id);
    const std::span<const uint64_t> all =
        context_.debug.Get<DiExpression>(node.expression).elements;
    if (!context_.Spend(all.size())) break;
    if (all.size() >= 3 && all.end()[-3] == DW_OP_LLVM_fragment) {
      pieces_.push_back({all.end()[-2], all.end()[-1], node.global, all.first(all.size() - 3)});
    } else {
      pieces_.push_back({0, 0, node.global, all});
    }
    id = node.next;
  }
  std::ranges::sort(pieces_, {}, &Piece::offset_bits);

  result_.Clear();
  uint64_t reached = 0;
  for (const Piece& piece : pieces_) {
    piece_.Clear();
    if (piece.offset_bits < reached || !Translate(piece, piece_)) continue;
    if (piece.size_bits == 0) return piece_;
    if (piece.offset_bits != reached) EndPiece(piece.offset_bits - reached);
    result_.Add(piece_);
    EndPiece(piece.size_bits);
    reached = piece.offset_bits + piece.size_bits;
  }
  return result_;
}

const Bytes& GlobalLocations::AddressAsValue(GlobalId global) {
  result_.Clear();
  if (global != kNo<GlobalId> && AddAddress(global, result_)) result_.AddByte(DW_OP_stack_value);
  return result_;
}

// Naming a global that the module doesn't define would make the linker look for it.
bool GlobalLocations::AddAddress(GlobalId id, Bytes& out) const {
  const Global& global = context_.module.globals[id];
  const bool is_thread_local = global.tls != TlsModel::kNone;
  if (!global.is_defined || (is_thread_local && context_.output == Output::kMemory)) return false;
  const uint8_t size = context_.address_bytes;
  out.AddByte(!is_thread_local ? DW_OP_addr : size == 8 ? DW_OP_const8u : DW_OP_const4u);
  out.AddField({.kind = is_thread_local ? Field::Kind::kTlsOffset : Field::Kind::kAddress,
                .size = size,
                .global = id});
  if (is_thread_local) out.AddByte(DW_OP_form_tls_address);
  return true;
}

// Takes the operations that LLVM's passes give to globals.
bool GlobalLocations::Translate(const Piece& piece, Bytes& out) const {
  if (piece.global != kNo<GlobalId> && !AddAddress(piece.global, out)) return false;
  const std::span<const uint64_t> elements = piece.operations;
  for (size_t i = 0; i < elements.size(); ++i) {
    const uint64_t operation = elements[i];
    if (out.size() == 0 && operation != DW_OP_constu && operation != DW_OP_consts) return false;
    out.AddByte(operation);
    switch (operation) {
      case DW_OP_deref:
      case DW_OP_minus:
      case DW_OP_mul:
      case DW_OP_plus:
      case DW_OP_stack_value: continue;
      case DW_OP_consts:
      case DW_OP_constu:
      case DW_OP_deref_size:
      case DW_OP_plus_uconst: break;
      default: return false;
    }
    if (++i == elements.size()) return false;
    // A debugger's stack holds no more than an address does.
    if (context_.address_bytes < 8 && piece.size_bits > 32 && operation != DW_OP_plus_uconst)
      return false;
    if (operation == DW_OP_consts) {
      out.AddSleb(static_cast<int64_t>(elements[i]));
    } else {
      out.AddUleb(elements[i]);
    }
  }
  return out.size() != 0;
}

void GlobalLocations::EndPiece(uint64_t bits) {
  const bool is_whole_bytes = bits % 8 == 0;
  result_.AddByte(is_whole_bytes ? DW_OP_piece : DW_OP_bit_piece);
  result_.AddUleb(is_whole_bytes ? bits / 8 : bits);
  if (!is_whole_bytes) result_.AddUleb(0);
}

}  // namespace floe::dwarf
