// The text says all that the later passes read, so that parser.h can rebuild the code from it.

#include "src/machine/ir/printer.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "src/ir/symbol.h"
#include "src/ir/text/pieces.h"
#include "src/machine/ir/text_syntax.h"
#include "src/machine/select/asm_statement.h"
#include "src/support/strings.h"
#include "src/support/text_buffer.h"

namespace floe {
namespace {

constexpr uint32_t kItemsPerLine = 12;

class MachinePrinter {
 public:
  explicit MachinePrinter(const MachineCfg& code) : code_(code), cfg_(code.cfg()) {}

  std::string Take() { return text_.Take(); }

  void PrintFunction() {
    *this << "function " << PrintGlobal(cfg_.module(), cfg_.function()) << PrintExceptionTable(cfg_)
          << " {\n";
    PrintFrame();
    PrintTables();
    PrintValues();
    PrintLayout();
    for (const Placement& placement : code_.layout()) PrintNode(placement.node);
    for (const NodeId node : code_.nodes()) {
      if (code_.body(node).empty()) continue;
      if (code_.layout().empty() || code_.IsFactoredJump(node)) PrintNode(node);
    }
    *this << "}\n";
  }

  void PrintNode(NodeId node) {
    *this << node;
    const std::span<const Operand> phis = code_.operands(code_.header(node));
    for (const Operand& phi : phis) {
      *this << (&phi == phis.data() ? "(" : ", ");
      PrintOperand(phi, {Role::kDef});
    }
    *this << (phis.empty() ? ":" : "):");
    for (const MachineInstId id : code_.body(node).subspan(1)) {
      const MachineInst& inst = code_[id];
      if (inst.opcode == Opcode::kNop) continue;
      if (code_.name(inst) == kAsmStatement) {
        for (const MachineInst& line : AsmBody(inst)) (*this << "\n  | ").PrintInst(line);
      }
      (*this << (id == code_.invoked_call(node) ? "\n  invoke " : "\n  ")).PrintInst(inst);
    }
    PrintEdges(node);
    *this << "\n";
  }

  void PrintInst(const MachineInst& inst) {
    const Descriptor& form = code_.descriptor(inst);
    const std::span<const Operand> operands = code_.operands(inst);
    const size_t num_plain = operands.size() - inst.address.num_registers();
    if (inst.is_predicated) *this << "if cc" << inst.condition << " ";
    size_t i = 0;
    for (; i < num_plain && !operands[i].is_use(); ++i) {
      (*this << (i == 0 ? "" : ", ")).PrintOperand(operands[i], syntax::ImpliedRule(form, i, true));
    }
    *this << (i == 0 ? "" : " = ") << code_.name(inst);
    if (inst.size != 0) *this << "." << inst.size;
    if (!inst.is_predicated && (form.has(Descriptor::kHasCondition) || inst.condition != 0)) {
      *this << " cc" << inst.condition;
    }
    separator_ = " ";
    for (; i < num_plain; ++i) Item().PrintOperand(operands[i], {});
    if (form.has(Descriptor::kHasAddress) || inst.address != Address()) {
      Item().PrintAddress(inst.address, operands.subspan(num_plain));
    }
    if (code_.name(inst) == syntax::kTlsCall) {
      Item().PrintSymbol(static_cast<SymbolId>(inst.immediate));
    } else if (form.has(Descriptor::kHasImmediate) || inst.immediate != 0) {
      Item() << inst.immediate;
    }
  }

 private:
  MachinePrinter& operator<<(const char* text) {
    text_.Add(text);
    return *this;
  }
  MachinePrinter& operator<<(std::string_view text) {
    text_.Add(text);
    return *this;
  }
  MachinePrinter& operator<<(int64_t number) {
    text_.AddNumber(number);
    return *this;
  }
  MachinePrinter& operator<<(NodeId node) { return *this << "n" << IndexOf(node); }
  MachinePrinter& operator<<(VReg vreg) {
    return vreg == kNo<VReg> ? *this << "undef" : *this << "v" << IndexOf(vreg);
  }
  MachinePrinter& operator<<(Reg reg) {
    const std::span<const RegisterFile::Register> known = code_.registers().registers;
    if (IndexOf(reg) < known.size()) return *this << known[IndexOf(reg)].name;
    return *this << IndexOf(reg);
  }
  MachinePrinter& Item(std::string_view next = ", ") {
    return *this << std::exchange(separator_, next);
  }
  void Word(std::string_view word) {
    if (!word.empty()) *this << " " << word;
  }
  void Hex(uint64_t bits) { *this << Concat(" 0x", absl::Hex(bits)); }

  // ----- Declarations -----

  void PrintFrame() {
    const FrameNeeds& frame = code_.frame();
    *this << "  frame align " << (int64_t{1} << frame.align_log2);
    if (frame.outgoing_bytes != 0) *this << " outgoing " << frame.outgoing_bytes;
    if (frame.incoming_room != 0) *this << " room " << frame.incoming_room;
    for (const auto& flag : syntax::kFrameFlags) Word(frame.*flag.member ? flag.name : "");
    if (frame.got_base != kNo<SymbolId>) (*this << " got ").PrintSymbol(frame.got_base);
    if (frame.reserved != 0) (*this << " reserved").Hex(frame.reserved);
    if (frame.written != 0) (*this << " written").Hex(frame.written);
    *this << "\n";

    const FrameLayout& layout = code_.frame_layout();
    if (!layout.is_known()) return;
    *this << "  depth " << layout.depth;
    for (const auto& [name, member] : syntax::kFramePlaces) {
      *this << " " << name << " " << (layout.*member).base << " + "
            << (layout.*member).displacement;
    }
    *this << "\n";
  }

  void PrintLayout() {
    for (uint32_t i = 0; i < code_.layout().size(); ++i) {
      const Placement& placement = code_.layout()[i];
      *this << (i % kItemsPerLine == 0 ? "  layout " : ", ") << placement.node;
      if (placement.is_aligned) *this << " aligned";
      if (placement.likelier != kNo<NodeId>) *this << " likely " << placement.likelier;
      if ((i + 1) % kItemsPerLine == 0 || i + 1 == code_.layout().size()) *this << "\n";
    }
  }

  void PrintTables() {
    for (const SlotId id : code_.slots().ids()) {
      const Slot& slot = code_.slots()[id];
      *this << "  slot" << IndexOf(id) << " size " << slot.size << " align "
            << (int64_t{1} << slot.align_log2);
      Word(syntax::kSlotRanks[slot.rank]);
      if (code_.frame_layout().is_known()) *this << " at " << code_.frame_layout().offsets[id];
      *this << "\n";
    }
    for (const PoolId id : code_.pool().ids()) {
      *this << "  pool" << IndexOf(id) << " size " << code_.pool()[id].size;
      const PoolEntry& entry = code_.pool()[id];
      for (const uint64_t word : std::span(entry.words, entry.size > 16 ? 4 : 2)) Hex(word);
      *this << "\n";
    }
    for (const LabelId id : code_.labels().ids()) {
      const Label& label = code_.labels()[id];
      *this << "  label" << IndexOf(id) << " " << label.node;
      if (label.symbol != kNo<GlobalId>)
        *this << " as " << PrintGlobal(cfg_.module(), label.symbol);
      *this << "\n";
    }
    for (const HandlerId id : cfg_.exceptions().handlers.ids()) {
      *this << "  handler" << IndexOf(id) << " " << PrintClauses(cfg_, id) << "\n";
    }
  }

  void PrintValues() {
    Vector<std::pair<RegClass, uint8_t>> kinds;
    kinds.emplace_back(syntax::ImpliedInfo(code_).reg_class, syntax::ImpliedInfo(code_).size);
    for (const VReg vreg : code_.vregs()) {
      const std::pair kind(code_[vreg].reg_class, code_[vreg].size);
      if (std::find(kinds.begin(), kinds.end(), kind) != kinds.end()) continue;
      kinds.push_back(kind);
      PrintValuesOf(kind.first, kind.second);
    }
    for (const VReg vreg : code_.vregs()) {
      const VRegInfo& info = code_[vreg];
      if (info.slot != kNo<SlotId>) {
        *this << "  spilled " << vreg << " slot" << IndexOf(info.slot) << "\n";
      }
      if (!info.is_constant()) continue;
      (*this << "  constant ").PrintInst(code_[info.definition]);
      *this << "\n";
    }
  }

  void PrintValuesOf(RegClass reg_class, uint8_t size) {
    uint32_t count = 0;
    for (const VReg vreg : code_.vregs()) {
      if (code_[vreg].reg_class != reg_class || code_[vreg].size != size) continue;
      if (count % kItemsPerLine == 0) {
        *this << (count == 0 ? "" : "\n") << "  class " << IndexOf(reg_class) << " size " << size;
        separator_ = ": ";
      }
      Item() << vreg;
      ++count;
    }
    *this << "\n";
  }

  // ----- Operands -----

  void PrintOperand(const Operand& operand, OperandRule implied) {
    const OperandRule rule = operand.rule;
    if (rule.role != implied.role || rule.tied != implied.tied) {
      *this << syntax::kRoles[IndexOf(rule.role)] << " ";
      if (rule.role == Role::kTiedDef) *this << rule.tied << " ";
    }
    if (operand.vreg != kNo<VReg> || IndexOf(operand.reg) >= code_.registers().registers.size()) {
      *this << operand.vreg << (operand.reg != kNo<Reg> ? ":" : "");
    }
    if (operand.reg != kNo<Reg>) *this << operand.reg;
    if (rule.fixed == kNo<Reg>) return;
    *this << "!";
    if (rule.fixed != operand.reg) *this << rule.fixed;
  }

  void PrintAddress(const Address& address, std::span<const Operand> registers) {
    if (address.is_ordered) *this << "ordered ";
    if (address.space != MemorySpace::kProgram) {
      *this << syntax::kMemorySpaces[IndexOf(address.space)] << " ";
    }
    *this << "[";
    separator_ = "";
    if (address.anchor != Anchor::kNone) Item(" + ").PrintAnchor(address);
    for (const Operand& operand : registers) Item(" + ").PrintOperand(operand, {});
    if (address.scale > (address.has_base ? 1 : 0)) *this << "*" << address.scale;
    if (address.displacement != 0 || separator_.empty()) Item() << address.displacement;
    *this << "]";
    separator_ = ", ";
  }

  void PrintAnchor(const Address& address) {
    const std::string_view word = syntax::kAnchors[IndexOf(address.anchor)];
    *this << word;
    if (syntax::HasNumber(address.anchor)) *this << address.id;
    if (!syntax::HasSymbol(address.anchor)) return;
    (*this << (word.empty() ? "" : " ")).PrintSymbol(SymbolId{address.id});
  }

  void PrintSymbol(SymbolId symbol) {
    if (IsHelper(symbol)) {
      *this << "helper" << HelperIndex(symbol) << " \"" << cfg_.helpers()[HelperIndex(symbol)]
            << "\"";
    } else {
      *this << PrintGlobal(cfg_.module(), GlobalOf(symbol));
    }
  }

  // ----- Edges -----

  void PrintEdges(NodeId node) {
    separator_ = " -> ";
    for (const EdgeId id : code_.edges(node)) {
      const Edge& edge = code_.edge(id);
      Item() << edge.to;
      // What a landing node starts with comes from the unwinder.
      if (!code_.IsUnwindEdge(id) && !code_.args(id).empty()) {
        separator_ = "(";
        for (const VReg arg : code_.args(id)) Item() << arg;
        *this << ")";
      }
      if (edge.weight != 0) *this << " weight " << edge.weight;
    }
    if (code_.edges(node).empty()) return;
    if (code_.ending(node) == Ending::kIndirectJump) *this << " indirect";
    if (code_.handler(node) != kNo<HandlerId>) *this << " handler" << IndexOf(code_.handler(node));
    if (code_.ending(node) != Ending::kJumpTable) return;
    separator_ = " table [";
    for (const uint32_t edge : code_.jump_table(node)) Item() << edge;
    *this << "]";
  }

  const MachineCfg& code_;
  const Cfg& cfg_;
  TextBuffer text_;
  std::string_view separator_;  // What goes before the next item of a list.
};

}  // namespace

std::string PrintMachineInst(const MachineCfg& code, const MachineInst& inst) {
  MachinePrinter printer(code);
  printer.PrintInst(inst);
  return printer.Take();
}

std::string PrintMachineNode(const MachineCfg& code, NodeId node) {
  MachinePrinter printer(code);
  printer.PrintNode(node);
  return printer.Take();
}

std::string PrintMachineCfg(const MachineCfg& code) {
  MachinePrinter printer(code);
  printer.PrintFunction();
  return printer.Take();
}

}  // namespace floe
