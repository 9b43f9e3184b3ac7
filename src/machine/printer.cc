#include "src/machine/printer.h"

#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "src/ir/symbol.h"

namespace floe {
namespace {

using Pieces = std::vector<std::string>;

std::string PrintVReg(VReg vreg) {
  return vreg == kNo<VReg> ? "undef" : absl::StrCat("v", IndexOf(vreg));
}

std::string PrintOperand(const MachineCfg& code, const Operand& operand) {
  const bool is_assigned = operand.reg != kNo<Reg>;
  const Reg reg = is_assigned ? operand.reg : operand.rule.fixed;
  std::string text = PrintVReg(operand.vreg);
  if (reg == kNo<Reg>) return text;
  return text.append(is_assigned ? ":" : ":!")
      .append(code.registers().registers[IndexOf(reg)].name);
}

std::string PrintSymbol(const Cfg& cfg, SymbolId symbol) {
  const std::string_view name = IsHelper(symbol) ? cfg.helpers()[HelperIndex(symbol)]
                                                 : cfg.module().globals[GlobalOf(symbol)].name;
  if (name.empty()) return absl::StrCat("@", IndexOf(symbol));
  return absl::StrCat("@", absl::CEscape({name.data(), name.size()}));
}

std::string PrintAnchor(const Cfg& cfg, const Address& address) {
  const auto symbol = [&] { return PrintSymbol(cfg, SymbolId{address.id}); };
  switch (address.anchor) {
    case Anchor::kNone: break;
    case Anchor::kSlot: return absl::StrCat("slot", address.id);
    case Anchor::kIncoming: return "incoming";
    case Anchor::kOutgoing: return "outgoing";
    case Anchor::kPool: return absl::StrCat("pool", address.id);
    case Anchor::kLabel: return absl::StrCat("label", address.id);
    case Anchor::kTable: return absl::StrCat("table", address.id);
    case Anchor::kSymbol: return symbol();
    case Anchor::kGot: return "got" + symbol();
    case Anchor::kTlsOffset: return "tlsoffset" + symbol();
    case Anchor::kTlsGot: return "tlsgot" + symbol();
  }
  return "";
}

std::string PrintAddress(const MachineCfg& code, const Address& address,
                         std::span<const Operand> registers) {
  Pieces terms;
  if (address.anchor != Anchor::kNone) terms.push_back(PrintAnchor(code.cfg(), address));
  for (const Operand& operand : registers) terms.push_back(PrintOperand(code, operand));
  if (address.scale > 1) absl::StrAppend(&terms.back(), "*", int{address.scale});
  if (address.displacement != 0 || terms.empty()) {
    terms.push_back(absl::StrCat(address.displacement));
  }
  return absl::StrCat(address.is_ordered ? "ordered [" : "[", absl::StrJoin(terms, " + "), "]");
}

std::string PrintNodeName(NodeId node, const Pieces& values) {
  if (values.empty()) return absl::StrCat("n", IndexOf(node));
  return absl::StrCat("n", IndexOf(node), "(", absl::StrJoin(values, ", "), ")");
}

std::string PrintEdges(const MachineCfg& code, NodeId node) {
  Pieces edges;
  for (const EdgeId edge : code.cfg().edges(node)) {
    Pieces args;
    for (const VReg arg : code.args(edge)) args.push_back(PrintVReg(arg));
    edges.push_back(PrintNodeName(code.cfg().edge(edge).to, args));
  }
  return edges.empty() ? "" : absl::StrCat(" -> ", absl::StrJoin(edges, ", "));
}

std::string PrintNode(const MachineCfg& code, NodeId node) {
  Pieces phis;
  for (const Operand& phi : code.operands(code.header(node))) {
    phis.push_back(PrintOperand(code, phi));
  }
  std::string text = PrintNodeName(node, phis) + ":";
  for (const MachineInstId id : code.body(node).subspan(1)) {
    if (code[id].opcode == Opcode::kNop) continue;
    absl::StrAppend(&text, "\n  ", PrintMachineInst(code, code[id]));
  }
  return absl::StrCat(text, PrintEdges(code, node), "\n");
}

}  // namespace

std::string PrintMachineInst(const MachineCfg& code, const MachineInst& inst) {
  const Descriptor& descriptor = code.descriptor(inst);
  const std::span<const Operand> operands = code.operands(inst);
  const unsigned in_address = inst.address.num_registers();
  Pieces results;
  Pieces inputs;
  for (const Operand& operand : operands.first(operands.size() - in_address)) {
    (operand.is_use() ? inputs : results).push_back(PrintOperand(code, operand));
  }
  if (descriptor.has(Descriptor::kHasAddress) || inst.address.anchor != Anchor::kNone) {
    inputs.push_back(PrintAddress(code, inst.address, operands.last(in_address)));
  }
  if (descriptor.has(Descriptor::kHasImmediate)) inputs.push_back(absl::StrCat(inst.immediate));

  std::string text = results.empty() ? "" : absl::StrJoin(results, ", ") + " = ";
  text += descriptor.name;
  if (inst.size != 0) absl::StrAppend(&text, ".", int{inst.size});
  if (descriptor.has(Descriptor::kHasCondition)) absl::StrAppend(&text, " cc", int{inst.condition});
  if (!inputs.empty()) absl::StrAppend(&text, " ", absl::StrJoin(inputs, ", "));
  return text;
}

std::string PrintMachineCfg(const MachineCfg& code) {
  std::string text =
      absl::StrCat("function ", PrintSymbol(code.cfg(), SymbolOf(code.cfg().function())), " {\n");
  for (const VReg vreg : code.vregs()) {
    if (!code[vreg].is_constant()) continue;
    absl::StrAppend(&text, "  constant ", PrintMachineInst(code, code[code[vreg].recipe]), "\n");
  }
  for (const NodeId node : code.cfg().nodes()) {
    if (!code.body(node).empty()) text += PrintNode(code, node);
  }
  return text + "}\n";
}

}  // namespace floe
