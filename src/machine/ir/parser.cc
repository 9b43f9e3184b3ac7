#include "src/machine/ir/parser.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "src/ir/symbol.h"
#include "src/ir/text/pieces.h"
#include "src/ir/text/tokens.h"
#include "src/machine/ir/text_syntax.h"
#include "src/support/hash_map.h"
#include "src/support/strings.h"

namespace floe::syntax {
namespace {

// Naming a node or a value makes all those with lower numbers too.
constexpr uint32_t kMaxNumber = 1 << 24;

// The number in a word such as "slot12".
template <typename T = uint32_t>
std::optional<T> NumberAfter(std::string_view prefix, std::string_view word, int base = 10) {
  if (!word.starts_with(prefix)) return std::nullopt;
  T number = 0;
  const auto [end, error] = std::from_chars(word.begin() + prefix.size(), word.end(), number, base);
  if (error != std::errc() || end != word.end()) return std::nullopt;
  return number;
}

class MachineTokens : public Tokens {
 public:
  using Tokens::Tokens;

  bool AtNumbered(std::string_view prefix) const {
    return NumberAfter(prefix, Peek().text).has_value();
  }
  bool AtNodeHeading() const {
    return AtNumbered("n") && (Peek(1).text == "(" || Peek(1).text == ":");
  }

  uint32_t ExpectNumbered(std::string_view prefix, uint32_t limit = kMaxNumber) {
    const std::optional<uint32_t> number = NumberAfter(prefix, Peek().text);
    if (!number) {
      FailExpecting(Concat("'", prefix, "' and a number"));
    } else if (*number >= limit) {
      Fail(Concat("there is no ", Peek().text));
    }
    Next();
    return status().ok() ? *number : 0;
  }
  VReg ExpectVReg() { return Accept("undef") ? kNo<VReg> : VReg{ExpectNumbered("v")}; }
  uint64_t ExpectHex() {
    const std::optional<uint64_t> bits = NumberAfter<uint64_t>("0x", Peek().text, 16);
    if (!bits) FailExpecting("a hexadecimal number");
    Next();
    return bits.value_or(0);
  }
  void ExpectLineEnd() { Expect(TokenKind::kNewline, "the end of the line"); }
};

class CodeParser {
 public:
  CodeParser(std::string_view text, Cfg& cfg, MachineCfg& code)
      : tokens_(text), code_(code), cfg_(cfg), module_(cfg.module()) {
    for (const GlobalId id : module_.globals.ids()) globals_[PrintGlobal(module_, id)] = id;
  }

  absl::Status Parse() {
    tokens_.Expect("function");
    const GlobalId function = ReadGlobal();
    if (!tokens_.status().ok()) return tokens_.status();
    cfg_.Reset(module_, function);
    while (AcceptExceptionWord(tokens_, cfg_.exceptions(), [&] { return ReadGlobal(); })) {
    }
    tokens_.Expect("{");
    tokens_.ExpectLineEnd();

    const size_t start = tokens_.position();
    DeclareHelpers();
    tokens_.Seek(start);
    code_.Reset(cfg_, code_.registers(), code_.forms());
    code_.frame_layout().offsets.Clear();
    code_.AddNode();
    while (!tokens_.AtEnd() && !tokens_.AtNodeHeading()) ReadDeclaration();
    while (tokens_.AtNodeHeading()) ReadNode();
    tokens_.Expect("}");
    tokens_.ExpectLineEnd();
    tokens_.Expect(TokenKind::kEnd, "the end of the text");
    if (code_.body(NodeId::kEntry).empty()) tokens_.Fail("the function has no n0");
    for (const EdgeId id : code_.all_edges()) {
      if (tokens_.status().ok()) FinishEdge(id, edges_[id]);
    }
    return tokens_.status();
  }

 private:
  struct EdgeText {
    Token target;
    std::vector<VReg> args = {};
  };

  // ----- Declarations -----

  // Helpers keep their numbers, by which the emitters compare them. Each mention has the name too.
  void DeclareHelpers() {
    std::vector<std::string> names;
    while (!tokens_.AtEnd()) {
      if (!tokens_.AtNumbered("helper")) {
        tokens_.Next();
        continue;
      }
      const uint32_t index = tokens_.ExpectNumbered("helper");
      if (names.size() <= index) names.resize(index + 1);
      names[index] = tokens_.ExpectString();
    }
    for (const std::string& name : names) cfg_.Helper(cfg_.arena().CopyText(name));
  }

  void ReadDeclaration() {
    if (tokens_.Accept("frame")) {
      ReadFrame(code_.frame());
    } else if (tokens_.Accept("depth")) {
      ReadFrameLayout(code_.frame_layout());
    } else if (tokens_.Accept("layout")) {
      ReadPlacements();
    } else if (AcceptNext("slot", code_.slots().size())) {
      Slot slot = {.size = ReadSize(UINT32_MAX), .align_log2 = 0};
      tokens_.AcceptAlignment(slot.align_log2);
      tokens_.Accept(kSlotRanks, slot.rank);
      code_.slots().Add(slot);
      code_.frame_layout().offsets.Add(tokens_.Accept("at") ? tokens_.ExpectNumber() : 0);
    } else if (AcceptNext("pool", code_.pool().size())) {
      PoolEntry entry = {{}, ReadSize(sizeof(PoolEntry::words))};
      for (uint64_t& word : std::span(entry.words, entry.size > 16 ? 4 : 2))
        word = tokens_.ExpectHex();
      code_.AddToPool(entry);
    } else if (AcceptNext("label", code_.labels().size())) {
      const NodeId node = ReadNodeName();
      code_.labels().Add({node, tokens_.Accept("as") ? ReadGlobal() : kNo<GlobalId>});
    } else if (AcceptNext("handler", cfg_.exceptions().handlers.size())) {
      ReadClauses(tokens_, cfg_);
    } else if (tokens_.Accept("class")) {
      ReadValues();
    } else if (tokens_.Accept("spilled")) {
      const VReg vreg = Known(VReg{tokens_.ExpectNumbered("v")});
      code_[vreg].slot = SlotId{tokens_.ExpectNumbered("slot", code_.slots().size())};
    } else if (tokens_.Accept("constant")) {
      const VReg vreg = Known(VReg{NumberAfter("v", tokens_.Peek().text).value_or(0) % kMaxNumber});
      const MachineInstId definition = ReadInst();
      code_[vreg].definition = definition;
    } else {
      tokens_.FailExpecting("a declaration or a node");
    }
    tokens_.ExpectLineEnd();
  }

  // A table's entries are declared in order.
  bool AcceptNext(std::string_view table, uint32_t size) {
    if (!tokens_.AtNumbered(table)) return false;
    tokens_.Expect(Concat(table, size));
    return true;
  }

  uint32_t ReadSize(uint32_t max) {
    tokens_.Expect("size");
    return tokens_.ExpectNumber(0, max);
  }

  void ReadFrame(FrameNeeds& frame) {
    while (true) {
      if (tokens_.Accept("outgoing")) {
        frame.outgoing_bytes = tokens_.ExpectNumber();
      } else if (tokens_.Accept("room")) {
        frame.incoming_room = tokens_.ExpectNumber(0, UINT8_MAX);
      } else if (tokens_.Accept("got")) {
        frame.got_base = ReadSymbol();
      } else if (tokens_.Accept("reserved")) {
        frame.reserved = tokens_.ExpectHex();
      } else if (tokens_.Accept("written")) {
        frame.written = tokens_.ExpectHex();
      } else if (!tokens_.AcceptAlignment(frame.align_log2) &&
                 !tokens_.Accept(kFrameFlags, frame)) {
        return;
      }
    }
  }

  void ReadFrameLayout(FrameLayout& layout) {
    layout.depth = tokens_.ExpectNumber();
    for (const auto& [name, member] : kFramePlaces) {
      tokens_.Expect(name);
      (layout.*member).base = ReadRegister();
      tokens_.Expect("+");
      (layout.*member).displacement = tokens_.ExpectNumber(INT32_MIN, INT32_MAX);
    }
  }

  void ReadPlacements() {
    do {
      Placement placement = {ReadNodeName()};
      placement.is_aligned = tokens_.Accept("aligned");
      if (tokens_.Accept("likely")) placement.likelier = ReadNodeName();
      code_.layout().push_back(placement);
    } while (tokens_.Accept(","));
  }

  void ReadValues() {
    const int64_t num_classes = code_.registers().classes.size();
    const auto reg_class = static_cast<RegClass>(tokens_.ExpectNumber(0, num_classes - 1));
    const uint8_t size = ReadSize(UINT8_MAX);
    tokens_.Expect(":");
    do {
      VRegInfo& info = code_[Known(VReg{tokens_.ExpectNumbered("v")})];
      info.reg_class = reg_class;
      info.size = size;
    } while (tokens_.Accept(","));
  }

  VReg Known(VReg vreg) {
    const VRegInfo implied = ImpliedInfo(code_);
    while (vreg != kNo<VReg> && code_.vregs().size() <= IndexOf(vreg)) {
      code_.NewVReg(implied.reg_class, implied.size);
    }
    return vreg;
  }

  GlobalId ReadGlobal() {
    const Token& name = tokens_.Expect(TokenKind::kGlobal, "an @name");
    const auto found = globals_.find(std::string(name.text));
    if (found != globals_.end()) return found->second;
    tokens_.FailAt(name, Concat("the module has no ", name.text));
    return kNo<GlobalId>;
  }

  // ----- Nodes -----

  NodeId ReadNodeName(std::string_view prefix = "n") {
    const uint32_t number = tokens_.ExpectNumbered(prefix);
    while (code_.nodes().size() <= number) code_.AddNode();
    return NodeId{number};
  }

  void ReadNode() {
    const NodeId node = ReadNodeName();
    if (!code_.body(node).empty()) return tokens_.Fail("the node is defined twice");
    code_.StartBody(node);
    code_.Place(code_.New({.opcode = Opcode::kHeader}));
    if (tokens_.Accept("(")) {
      tokens_.ReadList(")", [&] { code_.AddOperand(ReadOperand({Role::kDef})); });
    }
    tokens_.Expect(":");
    tokens_.ExpectLineEnd();

    bool has_ended = false;
    while (!has_ended && !tokens_.AtEnd()) {
      const bool is_invoked = tokens_.Accept("invoke");
      const MachineInstId id = ReadStatement();
      code_.Place(id);
      if (is_invoked) code_.SetInvokedCall(node, id);
      const Descriptor& form = code_.descriptor(code_[id]);
      has_ended = form.has(Descriptor::kTerminates) && !code_[id].is_predicated;
      if (code_.name(code_[id]) == "Unreachable") code_.set_ending(node, Ending::kUnreachable);
      if (has_ended && tokens_.Accept("->")) ReadEdges(node);
      if (has_ended) CheckInvoke(node);
      tokens_.ExpectLineEnd();
    }
    code_.EndBody(node);
  }

  void ReadEdges(NodeId node) {
    do {
      EdgeText text = {tokens_.Peek()};
      Edge edge = {.from = node, .to = ReadNodeName()};
      if (tokens_.Accept("(")) {
        tokens_.ReadList(")", [&] { text.args.push_back(Known(tokens_.ExpectVReg())); });
      }
      if (tokens_.Accept("weight")) edge.weight = tokens_.ExpectNumber();
      code_.AddEdge(edge);
      edges_.Add(std::move(text));
    } while (tokens_.Accept(","));

    const uint32_t num_edges = code_.edges(node).size();
    if (tokens_.Accept("indirect")) {
      code_.set_ending(node, Ending::kIndirectJump);
    } else if (tokens_.Accept("table")) {
      Vector<uint32_t> table;
      tokens_.Expect("[");
      tokens_.ReadList("]", [&] { table.push_back(tokens_.ExpectNumber(0, num_edges - 1)); });
      code_.SetJumpTable(node, table);
    } else if (num_edges > 2) {
      tokens_.FailExpecting("'table' or 'indirect' after so many edges");
    } else if (num_edges == 2 && tokens_.AtNumbered("handler")) {
      code_.set_handler(node, HandlerId{tokens_.ExpectNumbered("handler")});
    }
  }

  // An instruction, after the lines of its body if it is inline assembly.
  MachineInstId ReadStatement() {
    int64_t num_lines = 0;
    for (; tokens_.Accept("|"); ++num_lines) {
      ReadInst();
      tokens_.ExpectLineEnd();
    }
    const MachineInstId id = ReadInst();
    const MachineInst& inst = code_[id];
    const Descriptor& form = code_.descriptor(inst);
    if (inst.num_operands < form.num_operands + inst.address.num_registers()) {
      tokens_.Fail(Concat(code_.name(inst), " takes ", int{form.num_operands}, " operands"));
    }
    if (num_lines != (code_.name(inst) == kAsmStatement ? inst.immediate : 0)) {
      tokens_.Fail("the lines of inline assembly don't match their count");
    }
    return id;
  }

  void CheckInvoke(NodeId node) {
    const bool is_invoke = code_.handler(node) != kNo<HandlerId>;
    if (is_invoke != (code_.invoked_call(node) != kNo<MachineInstId>)) {
      tokens_.Fail("a node has a handler exactly if it has an invoke");
    } else if (is_invoke && IndexOf(code_.handler(node)) >= cfg_.exceptions().handlers.size()) {
      tokens_.Fail("there is no such handler");
    }
  }

  // Once its target is known.
  void FinishEdge(EdgeId edge, const EdgeText& text) {
    const NodeId target = code_.edge(edge).to;
    if (target == NodeId::kEntry || code_.body(target).empty()) {
      return tokens_.FailAt(text.target, Concat("no edge can lead to ", text.target.text));
    }
    const uint32_t num_phis = code_.header(target).num_operands;
    // What a landing node starts with comes from the unwinder.
    if (code_.IsUnwindEdge(edge)) return code_.SetArgs(edge, Vector<VReg>(num_phis, kNo<VReg>));
    if (text.args.size() != num_phis) {
      tokens_.FailAt(text.target, Concat("the edge doesn't match the phis of ", text.target.text));
    }
    code_.SetArgs(edge, text.args);
  }

  // ----- Instructions -----

  MachineInstId ReadInst() {
    const bool is_predicated = tokens_.Accept("if");
    const uint8_t predicate = is_predicated ? ReadCondition() : 0;
    // The results come before the form that implies their rules.
    size_t ahead = 0;
    while (!tokens_.Peek(ahead).text.empty() && tokens_.Peek(ahead).text != "=") ++ahead;
    const bool has_results = tokens_.Peek(ahead).text == "=";
    MachineInst inst = FormNamed(tokens_.Peek(has_results ? ahead + 1 : 0));
    const Descriptor& form = code_.descriptor(inst);
    operands_.clear();
    if (has_results) {
      tokens_.ReadList("=", [&] {
        operands_.push_back(ReadOperand(ImpliedRule(form, operands_.size(), true)));
      });
    }
    tokens_.Next();
    inst.is_predicated = is_predicated;
    inst.condition = !is_predicated && tokens_.AtNumbered("cc") ? ReadCondition() : predicate;
    if (!tokens_.AtLineEnd() && !tokens_.At("->")) ReadInputs(inst);
    const MachineInstId id = code_.New(inst);
    for (const Operand& operand : operands_) code_.AddOperand(operand);
    return id;
  }

  uint8_t ReadCondition() { return tokens_.ExpectNumbered("cc", INT8_MAX + 1); }

  // From a word such as "AddRR.4".
  MachineInst FormNamed(const Token& word) {
    const std::string_view name = word.text.substr(0, word.text.find('.'));
    const std::optional<uint8_t> size =
        name == word.text ? 0 : NumberAfter<uint8_t>(".", word.text.substr(name.size()));
    const FormTable& forms = code_.forms();
    for (const Opcode opcode : IdRange(Opcode::kNop, forms.descriptors.size())) {
      if (size && forms.names[opcode] == name) return {.opcode = opcode, .size = *size};
    }
    tokens_.FailAt(word, Concat("expected an instruction, found ", Quoted(word.text)));
    return {};
  }

  // Operands, then an address, then an immediate.
  void ReadInputs(MachineInst& inst) {
    while (AtOperand()) {
      operands_.push_back(ReadOperand({}));
      if (!tokens_.Accept(",")) return;
    }
    if (!tokens_.At(TokenKind::kNumber)) {
      inst.address = ReadAddress();
      if (!tokens_.Accept(",")) return;
    }
    inst.immediate = code_.name(inst) == kTlsCall ? IndexOf(ReadSymbol())
                                                  : tokens_.ExpectNumber(INT64_MIN, INT64_MAX);
  }

  bool AtRegister() const {
    return tokens_.At(TokenKind::kWord) &&
           std::ranges::count(code_.registers().registers, tokens_.Peek().text,
                              &RegisterFile::Register::name) != 0;
  }
  bool AtOperand() const {
    return tokens_.AtNumbered("v") || tokens_.At("undef") || AtRegister() ||
           std::ranges::count(kRoles, tokens_.Peek().text) != 0;
  }

  Operand ReadOperand(OperandRule implied) {
    Operand operand = {kNo<VReg>, implied};
    if (tokens_.Accept(kRoles, operand.rule.role)) {
      const bool is_tied = operand.rule.role == Role::kTiedDef;
      operand.rule.tied = is_tied ? tokens_.ExpectNumber(0, UINT8_MAX) : 0;
    }
    const bool is_physical = AtRegister();
    if (!is_physical) operand.vreg = Known(tokens_.ExpectVReg());
    if (is_physical || tokens_.Accept(":")) operand.reg = ReadRegister();
    if (tokens_.Accept("!")) {
      const bool is_met = operand.reg != kNo<Reg> && !tokens_.At(TokenKind::kWord);
      operand.rule.fixed = is_met ? operand.reg : ReadRegister();
    }
    return operand;
  }

  Reg ReadRegister() {
    if (tokens_.At(TokenKind::kNumber))
      return static_cast<Reg>(tokens_.ExpectNumber(0, UINT8_MAX - 1));
    const std::span<const RegisterFile::Register> registers = code_.registers().registers;
    for (size_t i = 0; i < registers.size(); ++i) {
      if (tokens_.Accept(registers[i].name)) return static_cast<Reg>(i);
    }
    tokens_.FailExpecting("a register");
    return kNo<Reg>;
  }

  Address ReadAddress() {
    Address address;
    address.is_ordered = tokens_.Accept("ordered");
    tokens_.Accept(kMemorySpaces, address.space);
    tokens_.Expect("[");
    bool has_more = !AcceptAnchor(address) || tokens_.Accept("+");
    while (has_more && address.scale == 0 && AtOperand()) {
      operands_.push_back(ReadOperand({}));
      if (tokens_.Accept("*")) {
        address.scale = tokens_.ExpectNumber(1, UINT8_MAX);
      } else if (address.has_base) {
        address.scale = 1;
      } else {
        address.has_base = true;
      }
      has_more = tokens_.Accept("+");
    }
    if (has_more) address.displacement = tokens_.ExpectNumber(INT32_MIN, INT32_MAX);
    tokens_.Expect("]");
    return address;
  }

  bool AcceptAnchor(Address& address) {
    const std::pair<Anchor, uint32_t> tables[] = {{Anchor::kSlot, code_.slots().size()},
                                                  {Anchor::kPool, code_.pool().size()},
                                                  {Anchor::kLabel, code_.labels().size()}};
    for (const auto& [anchor, size] : tables) {
      if (!tokens_.AtNumbered(kAnchors[IndexOf(anchor)])) continue;
      address.anchor = anchor;
      address.id = tokens_.ExpectNumbered(kAnchors[IndexOf(anchor)], size);
      return true;
    }
    if (const std::string_view table = kAnchors[IndexOf(Anchor::kTable)];
        tokens_.AtNumbered(table)) {
      address.anchor = Anchor::kTable;
      address.id = IndexOf(ReadNodeName(table));
      return true;
    }
    if (tokens_.At(TokenKind::kGlobal) || tokens_.AtNumbered("helper")) {
      address.anchor = Anchor::kSymbol;
    } else if (!tokens_.Accept(kAnchors, address.anchor)) {
      return false;
    }
    if (HasNumber(address.anchor)) tokens_.Fail("the anchor has no number");
    if (HasSymbol(address.anchor)) address.id = IndexOf(ReadSymbol());
    return true;
  }

  SymbolId ReadSymbol() {
    if (!tokens_.AtNumbered("helper")) return SymbolOf(ReadGlobal());
    const uint32_t index = tokens_.ExpectNumbered("helper");
    const std::string name = tokens_.ExpectString();
    if (tokens_.status().ok() && name != cfg_.helpers()[index]) {
      tokens_.Fail("the helper has two names");
    }
    return HelperSymbol(index);
  }

  MachineTokens tokens_;
  MachineCfg& code_;
  Cfg& cfg_;
  const Module& module_;
  HashMap<std::string, GlobalId> globals_;  // By their text.
  IdVector<EdgeId, EdgeText> edges_;
  Vector<Operand> operands_;  // Of the instruction being read.
};

}  // namespace
}  // namespace floe::syntax

namespace floe {

absl::Status ParseMachineCfg(std::string_view text, Cfg& cfg, MachineCfg& code) {
  return syntax::CodeParser(text, cfg, code).Parse();
}

}  // namespace floe
