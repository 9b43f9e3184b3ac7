// Parses one function. A first look at its lines makes the nodes and their phis, so that an edge
// knows the types of its arguments; a value that is used before its definition gets a placeholder.

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string>

#include <charconv>
#include "absl/strings/ascii.h"
#include "src/ir/text/parser.h"
#include "src/ir/text/pieces.h"

namespace floe::syntax {
namespace {

// Fails if the number is malformed, or too large for `words`.
bool ParseDigits(std::string_view digits, unsigned base, std::span<uint64_t> words) {
  for (const char digit : digits) {
    uint64_t carry = std::string_view("0123456789abcdef").find(absl::ascii_tolower(digit));
    if (carry >= base) return false;
    for (uint64_t& word : words) {
      const uint64_t low = (word & UINT32_MAX) * base + carry;
      const uint64_t high = (word >> 32) * base + (low >> 32);
      word = high << 32 | (low & UINT32_MAX);
      carry = high >> 32;
    }
    if (carry != 0) return false;
  }
  return !digits.empty();
}

template <typename Float, typename Bits>
bool ParseFloat(std::string_view text, uint64_t& word) {
  Float value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  word = std::bit_cast<Bits>(value);
  return error == std::errc() && end == text.data() + text.size();
}

// `words` start as zero. A float is written in decimal, or as its bits in hexadecimal.
bool ParseScalar(std::string_view text, Type type, std::span<uint64_t> words) {
  if (type == kI1 && (text == "true" || text == "false")) text = text == "true" ? "1" : "0";
  if (type.is_float() && !text.starts_with("0x") && text != "0") {
    return type == kF32 ? ParseFloat<float, uint32_t>(text, words[0])
                        : type == kF64 && ParseFloat<double, uint64_t>(text, words[0]);
  }
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const bool is_hex = text.starts_with("0x");
  const uint64_t top_mask = LowMask((type.bits() - 1) % 64 + 1);
  if (!ParseDigits(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10, words)) return false;
  if (words.back() > top_mask) return false;
  if (is_negative) {
    bool carry = true;
    for (uint64_t& word : words) {
      word = ~word + (carry ? 1 : 0);
      carry = carry && word == 0;
    }
    words.back() &= top_mask;
  }
  return true;
}

// The type of a result where the text gives none; void if there is no telling.
Type InferResultType(Op op, Type operands, Type pointer) {
  using enum Op;
  if (ChecksOverflow(op) || op == kToWords) return kTuple;
  if (InfoOf(op).family == OpInfo::kConversion) return kVoid;
  switch (op) {
    case kCmpWide: return kI1;
    case kAddWide:
    case kSubWide:
    case kSMulWide:
    case kUMulWide:
    case kCmpXchg:
    case kLoadPair:
    case kAtomicRmwPair:
    case kCmpXchgPair:
    case kLandingPad: return kTuple;
    case kICmp:
    case kFCmp:
    case kIsFpClass: return operands.WithLane(kI1);
    case kExtractLane:
    case kReduce: return operands.lane();
    case kSetJump:
    case kSignBits: return kI32;
    case kOffset:
    case kIndex:
    case kTlsAddress:
    case kAlloca:
    case kStackSave:
    case kSegmentLoad:
    case kFrameAddress:
    case kReturnAddress: return pointer;
    case kResult:
    case kStrict:
    case kSetRoundingMode:
    case kBuild:
    case kExtractField:
    case kSplat:
    case kCall: return kVoid;
    default: return operands;
  }
}

class FunctionParser {
 public:
  FunctionParser(ModuleParser& parser, Cfg& cfg)
      : parser_(parser), tokens_(parser.tokens()), cfg_(cfg) {}

  void Parse() {
    ReadHeading();
    DeclareNodes();
    while (!tokens_.AtEnd() && !tokens_.At("}")) {
      ReadLine();
      tokens_.Expect(TokenKind::kNewline, "the end of the line");
    }
    tokens_.Expect("}");
    for (const auto& [text, name] : names_) {
      if (!name.is_defined) tokens_.FailAt(*name.first_use, std::string(text) + " is not defined");
    }
  }

 private:
  struct Name {
    Value value;
    const Token* first_use;
    bool is_defined;
  };

  // ----- Signatures -----

  void ReadHeading() {
    const GlobalId id = parser_.ReadGlobal();
    cfg_.Reset(parser_.module(), id);
    Vector<ArgAttributes> args;
    tokens_.Expect("(");
    tokens_.ReadList(")", [&] {
      const auto [name, type] = ReadTypedName();
      Bind(*name, cfg_.AddParam(type));
      args.push_back(ReadArgAttributes());
    });
    cfg_.signature().args = cfg_.arena().Copy(args);
    if (tokens_.Accept("->")) cfg_.set_result_type(parser_.ReadType());

    FunctionAttributes& attributes = parser_.module().arena.NewArray<FunctionAttributes>(1)[0];
    parser_.module().globals[id].is_defined = true;
    parser_.module().globals[id].function = &attributes;
    while (AcceptSignatureWord(cfg_.signature()) || parser_.AcceptGlobalAttribute(id) ||
           AcceptFunctionAttribute(attributes) ||
           AcceptExceptionWord(tokens_, cfg_.exceptions(), [&] { return parser_.ReadGlobal(); })) {
    }
    tokens_.Expect("{");
    tokens_.Expect(TokenKind::kNewline, "the end of the line");
  }

  bool AcceptFunctionAttribute(FunctionAttributes& attributes) {
    if (tokens_.Accept("cpu")) {
      attributes.cpu = parser_.ReadText();
    } else if (tokens_.Accept("features")) {
      attributes.features = parser_.ReadText();
    } else {
      return tokens_.Accept(kFunctionFlags, attributes);
    }
    return true;
  }

  ArgAttributes ReadArgAttributes() {
    ArgAttributes arg;
    while (true) {
      if (tokens_.Accept("byval")) {
        arg.is_byval = true;
        arg.byval_size = tokens_.ExpectNumber();
      } else if (tokens_.Accept("whole")) {
        arg.whole = parser_.ReadType();
        arg.num_parts = tokens_.ExpectNumber();
      } else if (!tokens_.Accept(kExtensions, arg.extension) && !tokens_.Accept(kArgFlags, arg) &&
                 !tokens_.AcceptAlignment(arg.align_log2)) {
        return arg;
      }
    }
  }

  bool AcceptSignatureWord(Signature& signature) {
    if (tokens_.Accept("variadic")) return signature.is_variadic = true;
    if (tokens_.Accept("lower_halves")) {
      signature.lower_halves = tokens_.ExpectNumber();
      return true;
    }
    if (tokens_.Accept("parts")) {
      Vector<Type> parts;
      tokens_.Expect("(");
      tokens_.ReadList(")", [&] { parts.push_back(parser_.ReadType()); });
      signature.result_parts = cfg_.arena().Copy(parts);
      return true;
    }
    return tokens_.Accept(kExtensions, signature.result_extension) ||
           tokens_.Accept(kConventions, signature.convention);
  }

  // ----- Names -----

  std::pair<const Token*, Type> ReadTypedName() {
    const Token& name = tokens_.Expect(TokenKind::kLocal, "a %name");
    tokens_.Expect(":");
    return {&name, parser_.ReadType()};
  }

  void Bind(const Token& token, Value value) {
    if (!names_.emplace(token.text, Name{value, &token, true}).second) FailRedefining(token);
  }

  void FailRedefining(const Token& token) {
    tokens_.FailAt(token, std::string(token.text) + " is defined twice");
  }

  Name& Lookup(const Token& token) {
    const auto [entry, is_new] = names_.try_emplace(token.text);
    if (is_new) entry->second = {cfg_.Undef(kVoid), &token, false};
    return entry->second;
  }

  Value Define(const Token& token, Inst inst) {
    Name& name = Lookup(token);
    if (std::exchange(name.is_defined, true)) FailRedefining(token);
    cfg_[name.value] = inst;
    return name.value;
  }

  // ----- Nodes -----

  bool AtHeader() {
    const size_t start = tokens_.position();
    const bool is_header = tokens_.SkipLine().text == ":";
    tokens_.Seek(start);
    return is_header;
  }
  bool AtSlot() const { return tokens_.Peek(1).text == "=" && tokens_.Peek(2).text == "slot"; }

  // The entry needs no header.
  void DeclareNodes() {
    const size_t start = tokens_.position();
    cfg_.StartBody(AddNode());
    bool entry_is_taken = false;
    for (; !tokens_.AtEnd() && !tokens_.At("}"); tokens_.SkipLine()) {
      if (AtSlot() || tokens_.At("export")) continue;
      if (AtHeader()) DeclareNode(entry_is_taken ? AddNode() : NodeId::kEntry);
      entry_is_taken = true;
    }
    tokens_.Seek(start);
  }

  NodeId AddNode() {
    phis_.Add({});
    return cfg_.AddNode();
  }

  void DeclareNode(NodeId node) {
    const Token& name = tokens_.Expect(TokenKind::kWord, "a node's name");
    if (!nodes_.emplace(name.text, node).second) FailRedefining(name);
    if (tokens_.Accept("(")) {
      tokens_.ReadList(")", [&] {
        const auto [phi_name, type] = ReadTypedName();
        phis_[node].push_back(Define(*phi_name, {Op::kPhi, type}));
      });
    }
    tokens_.Expect(":");
  }

  NodeId ReadNode() {
    const auto found = nodes_.find(tokens_.Peek().text);
    if (found == nodes_.end()) {
      tokens_.FailExpecting("a node's name");
      return NodeId::kEntry;
    }
    tokens_.Next();
    return found->second;
  }

  void ReadLine() {
    if (AtHeader()) {
      cfg_.StartBody(ReadNode());
      for (const Value phi : phis_[cfg_.current_node()]) cfg_.Place(phi);
      while (!tokens_.AtLineEnd()) tokens_.Next();
    } else if (AtSlot()) {
      const Token& name = tokens_.Expect(TokenKind::kLocal, "a %name");
      tokens_.Seek(tokens_.position() + 2);
      Slot slot{.size = static_cast<uint32_t>(tokens_.ExpectNumber()), .align_log2 = 0};
      tokens_.AcceptAlignment(slot.align_log2);
      Define(name, {Op::kSlot, cfg_.pointer_type(), cfg_.slots().Add(slot)});
    } else if (tokens_.Accept("export")) {
      tokens_.Expect("&");
      const NodeId node = ReadNode();
      tokens_.Expect("as");
      labels_.emplace(node, cfg_.labels().Add({node, parser_.ReadGlobal()}));
    } else {
      ReadInstruction();
    }
  }

  // ----- Instructions -----

  void ReadInstruction() {
    const Token* name = nullptr;
    Type type = kVoid;
    if (tokens_.At(TokenKind::kLocal)) {
      name = &tokens_.Next();
      if (tokens_.Accept(":")) type = parser_.ReadType();
      tokens_.Expect("=");
    }
    const auto op = static_cast<Op>(tokens_.ExpectOneOf(kOps, "an operation"));
    if (InfoOf(op).family == OpInfo::kFloating || op == Op::kPhi)
      return tokens_.Fail("this operation cannot stand in a body");
    if (!cfg_.edges(cfg_.current_node()).empty()) return tokens_.Fail("this node has ended");

    Inst inst(op, type);
    shared_ = kVoid;
    is_first_item_ = true;
    ReadModifiers(inst);
    if (op == Op::kCall) {
      ReadCall(inst);
    } else {
      ReadOperands(inst);
      ReadOtherFields(inst);
    }
    if (inst.is_terminator()) ReadEdges(inst);
    if (name == nullptr) {
      cfg_.Append(inst);
      return;
    }
    if (type.is_void()) inst.set_type(InferResultType(op, shared_, cfg_.pointer_type()));
    if (inst.type().is_void()) tokens_.Fail("this result needs a type, as in '%x: i32 ='");
    cfg_.Place(Define(*name, inst));
  }

  void ReadModifiers(Inst& inst) {
    const Op op = inst.op();
    if (HasIntFlags(op)) {
      while (const std::optional<uint32_t> bit = tokens_.AcceptOneOf(kIntFlagBits)) {
        inst.set_field(2, inst.c<uint32_t>() | 1 << *bit);
      }
    } else if (MayReassociate(op)) {
      if (tokens_.Accept("reassoc")) inst.set_field(2, kReassociates);
    } else if (HasAccess(op)) {
      Access access;
      if (syntax::HasRmwOp(op)) {
        access.rmw = static_cast<RmwOp>(tokens_.ExpectOneOf(kRmwOps, "an atomic operation"));
      }
      access.is_volatile = tokens_.Accept("volatile");
      tokens_.Accept(kOrderings, access.ordering);
      inst.set_field(2, access);
    } else if (HasWeightSource(op)) {
      inst.set_field(1, tokens_.AcceptOneOf(kWeightSources).value_or(0));
    } else if (!ChoicesOf(op).empty()) {
      inst.set_field(2, tokens_.ExpectOneOf(ChoicesOf(op), "a predicate or a function"));
    }
  }

  // Steps to the next of the instruction's comma-separated items, if there is one.
  bool AcceptItem() {
    return std::exchange(is_first_item_, false) ? !tokens_.AtLineEnd() : tokens_.Accept(",");
  }
  void ExpectItem() {
    if (!AcceptItem()) tokens_.FailExpecting("another operand");
  }

  // A bare literal may take its type from a later operand, so those are read last.
  void ReadOperands(Inst& inst) {
    const OpInfo info = inst.info();
    Vector<Value> operands;
    Vector<std::pair<uint32_t, size_t>> postponed;
    const auto read_operand = [&] {
      const Type implied = ImpliedType(cfg_, inst.op(), operands.size());
      if (implied.is_void() && AtBareLiteral()) {
        postponed.emplace_back(operands.size(), tokens_.position());
        operands.push_back(kNo<Value>);
        return SkipLiteral();
      }
      operands.push_back(ReadOperand(implied));
      if (implied.is_void() && shared_.is_void()) shared_ = cfg_.type(operands.back());
    };
    for (unsigned i = 0; i < info.num_fixed(); ++i) {
      ExpectItem();
      read_operand();
    }
    while (info.operands == OpInfo::kList && AcceptItem()) read_operand();

    const bool takes_lanes = inst.op() == Op::kBuild || inst.op() == Op::kSplat;
    if (shared_.is_void()) shared_ = takes_lanes ? inst.type().lane() : inst.type();
    const size_t end = tokens_.position();
    for (const auto& [index, position] : postponed) {
      const bool is_lane = inst.op() == Op::kInsertLane && index == 1;
      tokens_.Seek(position);
      operands[index] = ReadOperand(is_lane ? shared_.lane() : shared_);
    }
    tokens_.Seek(end);

    for (unsigned i = 0; i < info.num_fixed(); ++i) inst.set_field(i, operands[i]);
    if (info.operands == OpInfo::kList) inst.set_field(1, cfg_.AddList(operands));
  }

  void ReadOtherFields(Inst& inst) {
    const Op op = inst.op();
    for (unsigned field = 0; field < 3; ++field) {
      if (!IsNumberField(op, field) || !AcceptItem()) continue;
      inst.set_field(field, static_cast<uint32_t>(tokens_.ExpectNumber(INT32_MIN, INT32_MAX)));
    }
    if (op == Op::kTlsAddress) inst.set_field(0, parser_.ReadGlobal());
    if (op == Op::kInvoke) {
      ExpectItem();
      inst.set_field(2, ReadClauses(tokens_, cfg_));
    }
    if (HasAccess(op)) {
      Access access = inst.access();
      tokens_.AcceptAlignment(access.align_log2);
      inst.set_field(2, access);
    }
    if (HasNumberList(op)) {
      Vector<uint32_t> numbers;
      ExpectItem();
      tokens_.Expect("[");
      tokens_.ReadList(
          "]", [&] { numbers.push_back(tokens_.Accept("_") ? kAnyLane : tokens_.ExpectNumber()); });
      inst.set_field(2, cfg_.AddNumbers(numbers));
    }
  }

  void ReadCall(Inst& inst) {
    CallSite site;
    while (tokens_.Accept(kTailKinds, site.tail) || tokens_.Accept(kCallFlags, site)) {
    }
    inst.set_field(0, ReadOperand(cfg_.pointer_type()));
    Vector<Value> args;
    Vector<ArgAttributes> attributes;
    tokens_.Expect("(");
    tokens_.ReadList(")", [&] {
      args.push_back(ReadOperand(kVoid));
      attributes.push_back(ReadArgAttributes());
    });
    site.signature.args = cfg_.arena().Copy(attributes);
    while (AcceptSignatureWord(site.signature)) {
    }
    inst.set_field(1, cfg_.AddList(args));
    inst.set_field(2, cfg_.AddCallSite(site));
  }

  void ReadEdges(Inst& terminator) {
    const bool is_switch = terminator.op() == Op::kSwitch;
    Vector<Value> cases;
    for (bool is_first = true; AcceptItem(); is_first = false) {
      if (is_switch && !is_first) {
        cases.push_back(ReadOperand(shared_));
        tokens_.Expect(":");
      }
      ReadEdge();
    }
    if (is_switch) terminator.set_field(1, cfg_.AddList(cases));
  }

  void ReadEdge() {
    Edge edge{.from = cfg_.current_node(), .to = ReadNode()};
    if (tokens_.Accept("(")) {
      const Vector<Value>& phis = phis_[edge.to];
      Vector<Value> args;
      tokens_.ReadList(")", [&] {
        args.push_back(
            ReadOperand(args.size() < phis.size() ? cfg_.type(phis[args.size()]) : kVoid));
      });
      edge.args = cfg_.AddList(args);
    }
    if (tokens_.Accept("weight")) edge.weight = tokens_.ExpectNumber();
    cfg_.AddEdge(edge);
  }

  // ----- Operands -----

  bool AtBareLiteral() const {
    return tokens_.At(TokenKind::kNumber) || tokens_.At("[") || tokens_.At("undef") ||
           tokens_.At("zero");
  }

  void SkipLiteral() {
    if (tokens_.Next().text != "[") return;
    while (!tokens_.AtLineEnd() && !tokens_.Accept("]")) tokens_.Next();
  }

  Value ReadOperand(Type implied) {
    const Type pointer = cfg_.pointer_type();
    if (tokens_.At(TokenKind::kLocal)) return Lookup(tokens_.Next()).value;
    if (tokens_.At(TokenKind::kGlobal)) {
      const GlobalId id = parser_.ReadGlobal();
      const auto offset = static_cast<uint32_t>(parser_.ReadOffset(INT32_MIN, INT32_MAX));
      return cfg_.New({Op::kSymbol, pointer, id, offset});
    }
    if (tokens_.Accept("helper")) return cfg_.Helper(parser_.ReadText());
    if (Builtin builtin = {}; tokens_.Accept(kBuiltinKinds, builtin.kind)) {
      builtin.text = parser_.ReadText();
      if (builtin.kind != Builtin::Kind::kIntrinsic) builtin.constraints = parser_.ReadText();
      return cfg_.AddBuiltin(builtin);
    }
    if (tokens_.Accept("&")) {
      const auto [entry, is_new] = labels_.try_emplace(ReadNode());
      if (is_new) entry->second = cfg_.labels().Add({entry->first});
      return cfg_.New({Op::kLabel, pointer, entry->second});
    }
    if (tokens_.At("true") || tokens_.At("false")) return ReadLiteral(kI1);
    if (parser_.AtType()) return ReadLiteral(parser_.ReadType());
    if (!AtBareLiteral()) {
      tokens_.FailExpecting("an operand");
    } else if (implied.is_void() || implied == kTuple) {
      tokens_.Fail("this literal needs a type, as in 'i32 5'");
    } else {
      return ReadLiteral(implied);
    }
    return cfg_.Undef(kVoid);
  }

  Value ReadLiteral(Type type) {
    if (tokens_.Accept("zero")) return cfg_.Zero(type);
    if (tokens_.Accept("undef")) return cfg_.Undef(type);
    if (type.is_aggregate()) {
      tokens_.FailExpecting("'zero' or 'undef'");
      return cfg_.Undef(type);
    }
    const uint32_t stride = Cfg::WordsPerLane(type);
    Vector<uint64_t> words(type.lanes() * stride);
    for (uint32_t lane = 0; lane < type.lanes(); ++lane) {
      if (type.is_vector()) tokens_.Expect(lane == 0 ? "[" : ",");
      if (!ParseScalar(tokens_.Peek().text, type.lane(), {&words[lane * stride], stride})) {
        tokens_.FailExpecting("a constant of type " + PrintType(type.lane()));
      }
      tokens_.Next();
    }
    if (type.is_vector()) tokens_.Expect("]");
    return type.is_vector() || stride > 1 ? cfg_.Words(type, words) : cfg_.Const(type, words[0]);
  }

  ModuleParser& parser_;
  Tokens& tokens_;
  Cfg& cfg_;
  std::map<std::string_view, Name> names_;
  std::map<std::string_view, NodeId> nodes_;
  std::map<NodeId, LabelId> labels_;
  IdVector<NodeId, Vector<Value>> phis_;

  // Of the instruction being read.
  Type shared_;  // The type of its bare literals.
  bool is_first_item_ = true;
};

}  // namespace

bool AcceptExceptionWord(Tokens& tokens, ExceptionTable& table,
                         absl::FunctionRef<GlobalId()> read_global) {
  if (tokens.Accept("personality")) {
    table.personality = read_global();
    return true;
  }
  if (!tokens.Accept("types")) return false;
  tokens.Expect("(");
  tokens.ReadList(
      ")", [&] { table.types.push_back(tokens.Accept("any") ? kNo<GlobalId> : read_global()); });
  return true;
}

HandlerId ReadClauses(Tokens& tokens, Cfg& cfg) {
  Vector<Clause> clauses;
  tokens.Expect("[");
  tokens.ReadList("]", [&] {
    const auto kind = static_cast<Clause::Kind>(tokens.ExpectOneOf(kClauseKinds, "a clause"));
    Vector<uint32_t> types;
    while (tokens.At(TokenKind::kNumber)) types.push_back(tokens.ExpectNumber());
    clauses.push_back({kind, cfg.arena().Copy(types)});
  });
  return cfg.exceptions().handlers.Add(cfg.arena().Copy(clauses));
}

void ReadFunction(ModuleParser& parser, Cfg& cfg) { FunctionParser(parser, cfg).Parse(); }

}  // namespace floe::syntax
