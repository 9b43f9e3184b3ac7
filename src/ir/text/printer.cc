// Prints the IR. Dumps matter most when a pass has gone wrong, so an ill-typed function, or one
// that uses a value that no body holds, still prints.

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/strings/escaping.h"
#include "src/ir/text/pieces.h"
#include "src/ir/text/syntax.h"
#include "src/ir/text/text.h"
#include "src/support/strings.h"
#include "src/support/text_buffer.h"

namespace floe {
namespace {

// Text, with the pieces that modules and functions have in common.
class Writer {
 public:
  explicit Writer(const Module& module) : module_(module) {}

  std::string Take() { return text_.Take(); }

  Writer& operator<<(const char* text) {
    text_.Add(text);
    return *this;
  }
  Writer& operator<<(std::string_view text) {
    text_.Add(text);
    return *this;
  }
  Writer& operator<<(int64_t number) {
    text_.AddNumber(number);
    return *this;
  }
  Writer& operator<<(Type type) { return *this << PrintType(type); }
  Writer& operator<<(NodeId node) { return *this << "n" << IndexOf(node); }
  Writer& operator<<(GlobalId id) {
    *this << "@";
    if (IndexOf(id) >= module_.globals.size()) return *this << "?";
    const std::string_view name = module_.globals[id].name;
    if (name.empty()) return *this << IndexOf(id);
    if (!syntax::IsDigit(name[0]) && std::ranges::all_of(name, syntax::IsNameCharacter)) {
      return *this << name;
    }
    return Quoted(name);
  }

  Writer& Quoted(std::string_view text) {
    return *this << "\"" << absl::CEscape({text.data(), text.size()}) << "\"";
  }
  void Symbol(GlobalId id, int64_t offset) {
    *this << id;
    if (offset != 0) *this << (offset > 0 ? "+" : "") << offset;
  }
  void Word(std::string_view word) {
    if (!word.empty()) *this << " " << word;
  }
  template <Id T>
  void Choice(syntax::Names names, T choice) {
    Word(IndexOf(choice) < names.size() ? names[IndexOf(choice)] : "?");
  }
  template <typename Owner, size_t N>
  void Flags(const syntax::Flag<Owner> (&flags)[N], const Owner& owner) {
    for (const auto& flag : flags) Word(owner.*flag.member ? flag.name : "");
  }
  void Alignment(uint8_t log2) {
    if (log2 != 0) *this << " align " << (int64_t{1} << (log2 & 63));
  }
  void Setting(std::string_view key, std::string_view value) {
    if (!value.empty()) (*this << " " << key << " ").Quoted(value);
  }

  void GlobalAttributes(const Global& global) {
    Choice(syntax::kLinkages, global.linkage);
    Choice(syntax::kVisibilities, global.visibility);
    Choice(syntax::kTlsModels, global.tls);
    Flags(syntax::kGlobalFlags, global);
    if (global.size != 0) *this << " size " << global.size;
    Alignment(global.align_log2);
    Setting("section", global.section);
    if (global.comdat != kNo<ComdatId>) Setting("comdat", module_.comdats[global.comdat].name);
    if (global.target != kNo<GlobalId>) {
      (*this << " target ").Symbol(global.target, global.target_offset);
    }
    Setting("data",
            {reinterpret_cast<const char*>(global.contents.data()), global.contents.size()});
    for (const DataFixup& fixup : global.fixups) {
      (*this << " fixup(" << fixup.offset << ", " << fixup.size << ", ")
          .Symbol(fixup.target, fixup.addend);
      if (fixup.base != kNo<GlobalId>) *this << ", " << fixup.base;
      *this << ")";
    }
    if (global.function == nullptr) return;
    Flags(syntax::kFunctionFlags, *global.function);
    Setting("cpu", global.function->cpu);
    Setting("features", global.function->features);
  }

 private:
  const Module& module_;
  TextBuffer text_;
};

class CfgPrinter {
 public:
  explicit CfgPrinter(const Cfg& cfg) : cfg_(cfg), out_(cfg.module()) {}

  std::string Print() {
    NumberValues();
    PrintHeading();
    for (const SlotId id : used_slots_) {
      out_ << "  %s" << slot_numbers_[id] << " = slot " << cfg_.slots()[id].size;
      out_.Alignment(cfg_.slots()[id].align_log2);
      out_ << "\n";
    }
    for (const Label& label : cfg_.labels()) {
      if (label.symbol == kNo<GlobalId>) continue;
      out_ << "  export &" << label.node << " as " << label.symbol << "\n";
    }
    for (const NodeId node : cfg_.nodes()) PrintNode(node);
    return (out_ << "}\n").Take();
  }

 private:
  static constexpr uint32_t kUnnumbered = ~uint32_t{0};

  void NumberValues() {
    numbers_.Assign(cfg_.values().size(), kUnnumbered);
    slot_numbers_.Assign(cfg_.slots().size(), kUnnumbered);
    uint32_t next = 0;
    const auto note_slot = [this](Value value) {
      if (!Exists(value) || cfg_[value].op() != Op::kSlot) return;
      const auto id = cfg_[value].a<SlotId>();
      if (slot_numbers_[id] != kUnnumbered) return;
      slot_numbers_[id] = used_slots_.size();
      used_slots_.push_back(id);
    };
    for (const Value param : cfg_.params()) numbers_[param] = next++;
    for (const NodeId node : cfg_.nodes()) {
      for (const Value value : cfg_.body(node)) {
        if (!cfg_.type(value).is_void()) numbers_[value] = next++;
        cfg_.ForEachOperand(cfg_[value], note_slot);
      }
      for (const EdgeId id : cfg_.edges(node)) {
        std::ranges::for_each(cfg_.list(cfg_.edge(id).args), note_slot);
      }
    }
  }

  bool Exists(Value value) const { return IndexOf(value) < cfg_.values().size(); }

  void PrintHeading() {
    out_ << "function " << cfg_.function() << "(";
    for (uint32_t i = 0; i < cfg_.params().size(); ++i) {
      out_ << (i == 0 ? "" : ", ");
      PrintDefinition(cfg_.params()[i]);
      PrintArgAttributes(cfg_.signature().arg(i));
    }
    out_ << ")";
    if (!cfg_.result_type().is_void()) out_ << " -> " << cfg_.result_type();
    PrintSignature(cfg_.signature());
    out_ << PrintExceptionTable(cfg_);
    if (IndexOf(cfg_.function()) < cfg_.module().globals.size()) {
      out_.GlobalAttributes(cfg_.module().globals[cfg_.function()]);
    }
    out_ << " {\n";
  }

  void PrintArgAttributes(const ArgAttributes& arg) {
    out_.Choice(syntax::kExtensions, arg.extension);
    out_.Flags(syntax::kArgFlags, arg);
    if (arg.is_byval) out_ << " byval " << arg.byval_size;
    if (!arg.whole.is_void()) out_ << " whole " << arg.whole << " " << arg.num_parts;
    out_.Alignment(arg.align_log2);
  }

  void PrintSignature(const Signature& signature) {
    out_.Choice(syntax::kExtensions, signature.result_extension);
    out_.Choice(syntax::kConventions, signature.convention);
    if (signature.is_variadic) out_.Word("variadic");
    if (signature.lower_halves != 0) out_ << " lower_halves " << signature.lower_halves;
    if (signature.result_parts.empty()) return;
    std::string_view separator = " parts(";
    for (const Type part : signature.result_parts) out_ << std::exchange(separator, ", ") << part;
    out_ << ")";
  }

  void PrintDefinition(Value value) {
    out_ << "%" << numbers_[value] << ": " << cfg_.type(value);
    ++num_defined_;
  }

  void PrintNode(NodeId node) {
    out_ << node;
    const std::span<const Value> phis = cfg_.phis(node);
    for (size_t i = 0; i < phis.size(); ++i) {
      out_ << (i == 0 ? "(" : ", ");
      PrintDefinition(phis[i]);
    }
    out_ << (phis.empty() ? ":\n" : "):\n");
    for (const Value value : cfg_.body(node).subspan(phis.size())) {
      const Inst inst = cfg_[value];
      // Before the definition counts, since an instruction may use itself.
      const Type shared = SharedType(inst);
      out_ << "  ";
      if (!inst.type().is_void()) {
        PrintDefinition(value);
        out_ << " = ";
      }
      out_ << OpName(inst.op());
      PrintModifiers(inst);
      separator_ = " ";
      if (inst.op() == Op::kCall) {
        PrintCall(inst);
      } else {
        PrintFields(inst, shared);
      }
      if (inst.is_terminator()) PrintEdges(node, inst, shared);
      out_ << "\n";
    }
  }

  // The type that the parser will give to bare literals, or void if it might not know.
  Type SharedType(Inst inst) const {
    Type shared = kVoid;
    bool is_known = false;
    bool all_agree = true;
    unsigned i = 0;
    cfg_.ForEachOperand(inst, [&](Value value) {
      if (!syntax::ImpliedType(cfg_, inst.op(), i++).is_void() || !Exists(value)) return;
      if (shared.is_void()) shared = cfg_.type(value);
      all_agree &= cfg_.type(value) == shared;
      is_known |= numbers_[value] < num_defined_;
    });
    return is_known && all_agree ? shared : kVoid;
  }

  void PrintModifiers(Inst inst) {
    const Op op = inst.op();
    if (HasIntFlags(op)) {
      for (unsigned bit = 0; bit < std::size(syntax::kIntFlagBits); ++bit) {
        if ((inst.c<uint32_t>() >> bit & 1) != 0) out_.Word(syntax::kIntFlagBits[bit]);
      }
    } else if (MayReassociate(op)) {
      if (inst.c<uint32_t>() == kReassociates) out_.Word("reassoc");
    } else if (HasAccess(op)) {
      if (syntax::HasRmwOp(op)) out_.Choice(syntax::kRmwOps, inst.access().rmw);
      if (inst.access().is_volatile) out_.Word("volatile");
      out_.Choice(syntax::kOrderings, inst.access().ordering);
    } else if (syntax::HasWeightSource(op)) {
      out_.Choice(syntax::kWeightSources, inst.b());
    } else if (!syntax::ChoicesOf(op).empty()) {
      out_.Choice(syntax::ChoicesOf(op), inst.c());
    }
  }

  // Starts the next of the instruction's comma-separated items.
  Writer& Item() { return out_ << std::exchange(separator_, ", "); }

  void PrintFields(Inst inst, Type shared) {
    const Op op = inst.op();
    unsigned i = 0;
    cfg_.ForEachOperand(inst, [&](Value value) {
      if (op == Op::kSwitch && i > 0) return;  // The cases stand beside their edges.
      const Type implied = syntax::ImpliedType(cfg_, op, i++);
      Item();
      PrintOperand(value, implied.is_void() ? shared : implied);
    });
    for (unsigned field = 0; field < 3; ++field) {
      if (!syntax::IsNumberField(op, field)) continue;
      Item() << static_cast<int32_t>(IndexOf(inst.operand(field)));
    }
    if (op == Op::kTlsAddress) Item() << inst.a<GlobalId>();
    if (op == Op::kInvoke) Item() << PrintClauses(cfg_, inst.c<HandlerId>());
    if (HasAccess(op)) out_.Alignment(inst.access().align_log2);
    if (syntax::HasNumberList(op)) {
      Item() << "[";
      std::string_view separator;
      for (const uint32_t number : cfg_.numbers(inst.c<NumberList>())) {
        out_ << std::exchange(separator, ", ");
        number == kAnyLane ? out_ << "_" : out_ << number;
      }
      out_ << "]";
    }
  }

  void PrintCall(Inst inst) {
    const CallSite& site = cfg_.call_site(inst);
    out_.Choice(syntax::kTailKinds, site.tail);
    out_.Flags(syntax::kCallFlags, site);
    Item();
    PrintOperand(inst.a(), cfg_.pointer_type());
    out_ << "(";
    uint32_t i = 0;
    for (const Value arg : cfg_.list(inst.list())) {
      out_ << (i == 0 ? "" : ", ");
      PrintOperand(arg, kVoid);
      PrintArgAttributes(site.signature.arg(i++));
    }
    out_ << ")";
    PrintSignature(site.signature);
  }

  void PrintEdges(NodeId node, Inst terminator, Type shared) {
    std::span<const Value> cases;
    if (terminator.op() == Op::kSwitch) cases = cfg_.list(terminator.list());
    size_t i = 0;
    for (const EdgeId id : cfg_.edges(node)) {
      Item();
      if (i > 0 && i <= cases.size()) {
        PrintOperand(cases[i - 1], shared);
        out_ << ": ";
      }
      PrintEdge(cfg_.edge(id));
      ++i;
    }
  }

  void PrintEdge(const Edge& edge) {
    out_ << edge.to;
    const std::span<const Value> args = cfg_.list(edge.args);
    for (size_t i = 0; i < args.size(); ++i) {
      const bool has_phi = IndexOf(edge.to) < cfg_.nodes().size() && i < cfg_.phis(edge.to).size();
      out_ << (i == 0 ? "(" : ", ");
      PrintOperand(args[i], has_phi ? cfg_.type(cfg_.phis(edge.to)[i]) : kVoid);
    }
    if (!args.empty()) out_ << ")";
    if (edge.weight != 0) out_ << " weight " << edge.weight;
  }

  void PrintOperand(Value value, Type implied) {
    if (!Exists(value)) {
      out_ << "%?";
      return;
    }
    const Inst inst = cfg_[value];
    switch (inst.op()) {
      case Op::kUndef:
      case Op::kZero:
      case Op::kConst:
      case Op::kWords:
        if (inst.type() != implied) out_ << inst.type() << " ";
        return PrintLiteral(inst);
      case Op::kSymbol: return out_.Symbol(inst.a<GlobalId>(), inst.b<int32_t>());
      case Op::kHelper: (out_ << "helper ").Quoted(cfg_.helper_name(inst)); return;
      case Op::kBuiltin: return PrintBuiltin(cfg_.builtins()[inst.a<BuiltinId>()]);
      case Op::kSlot: out_ << "%s" << slot_numbers_[inst.a<SlotId>()]; return;
      case Op::kLabel: out_ << "&" << cfg_.labels()[inst.a<LabelId>()].node; return;
      default: numbers_[value] == kUnnumbered ? out_ << "%?" : out_ << "%" << numbers_[value];
    }
  }

  void PrintBuiltin(const Builtin& builtin) {
    (out_ << syntax::kBuiltinKinds[IndexOf(builtin.kind)] << " ").Quoted(builtin.text);
    if (builtin.kind != Builtin::Kind::kIntrinsic) (out_ << " ").Quoted(builtin.constraints);
  }

  void PrintLiteral(Inst inst) {
    const Type type = inst.type();
    if (inst.op() == Op::kConst) {
      const uint64_t bits = inst.unsigned_value();
      return PrintScalar(type, {&bits, 1});
    }
    if (inst.op() != Op::kWords) {
      out_ << OpName(inst.op());
      return;
    }
    if (!type.is_vector()) return PrintScalar(type, cfg_.words(inst));
    const uint32_t stride = Cfg::WordsPerLane(type);
    for (uint32_t lane = 0; lane < type.lanes(); ++lane) {
      out_ << (lane == 0 ? "[" : ", ");
      PrintScalar(type.lane(), cfg_.words(inst).subspan(lane * stride, stride));
    }
    out_ << "]";
  }

  void PrintScalar(Type type, std::span<const uint64_t> words) {
    double number = NAN;
    if (type == kF32) number = std::bit_cast<float>(static_cast<uint32_t>(words[0]));
    if (type == kF64) number = std::bit_cast<double>(words[0]);
    if (std::isfinite(number)) {
      char digits[32];
      const auto [end, error] = std::to_chars(digits, std::end(digits), number,
                                              std::chars_format::general, type == kF32 ? 9 : 17);
      out_ << std::string_view(digits, end);
    } else if (type == kI1) {
      out_ << (words[0] != 0 ? "true" : "false");
    } else if (type.is_int() && words.size() == 1) {
      out_ << SignExtend(words[0], type.bits());
    } else {
      while (words.size() > 1 && words.back() == 0) words = words.first(words.size() - 1);
      out_ << Concat("0x", absl::Hex(words.back()));
      for (size_t i = words.size() - 1; i-- > 0;)
        out_ << Concat(absl::Hex(words[i], absl::kZeroPad16));
    }
  }

  const Cfg& cfg_;
  Writer out_;
  IdVector<Value, uint32_t> numbers_;
  IdVector<SlotId, uint32_t> slot_numbers_;
  Vector<SlotId> used_slots_;
  uint32_t num_defined_ = 0;
  std::string_view separator_;
};

void PrintAggregate(const AggregateType& aggregate, Writer& out) {
  if (aggregate.is_array) {
    out << "[" << aggregate.num_fields << " x " << aggregate.element << "] stride "
        << aggregate.stride;
  } else {
    std::string_view separator;
    out << "{";
    for (const auto& [type, offset] : aggregate.members) {
      out << std::exchange(separator, ", ") << type << " at " << offset;
    }
    out << "}";
  }
  out << " size " << aggregate.size << " align " << (int64_t{1} << aggregate.align_log2) << "\n";
}

void PrintStructors(std::string_view keyword, std::span<const Structor> structors, Writer& out) {
  for (const Structor& structor : structors) {
    out << keyword << " " << structor.function << " " << structor.priority;
    if (structor.key != kNo<GlobalId>) out << " " << structor.key;
    out << "\n";
  }
}

}  // namespace

std::string_view OpName(Op op) { return syntax::kOps[IndexOf(op)]; }

std::string PrintType(Type type) {
  if (type.is_void()) return "void";
  if (type == kTuple) return "tuple";
  if (type.is_aggregate()) return Concat("$", IndexOf(type.aggregate()));
  const char* kind = type.lane().is_int() ? "i" : "f";
  if (type.is_vector()) return Concat("<", type.lanes(), " x ", kind, type.lane_bits(), ">");
  return Concat(kind, type.bits());
}

std::string PrintGlobal(const Module& module, GlobalId id) { return (Writer(module) << id).Take(); }

std::string PrintExceptionTable(const Cfg& cfg) {
  Writer out(cfg.module());
  const ExceptionTable& table = cfg.exceptions();
  if (table.personality != kNo<GlobalId>) out << " personality " << table.personality;
  std::string_view separator = " types(";
  for (const GlobalId type : table.types) {
    out << std::exchange(separator, ", ");
    type == kNo<GlobalId> ? out << "any" : out << type;
  }
  return (out << (table.types.empty() ? "" : ")")).Take();
}

std::string PrintClauses(const Cfg& cfg, HandlerId handler) {
  Writer out(cfg.module());
  out << "[";
  std::string_view separator;
  for (const Clause& clause : cfg.exceptions().handlers[handler]) {
    out << std::exchange(separator, ", ") << syntax::kClauseKinds[IndexOf(clause.kind)];
    for (const uint32_t type : clause.types) out << " " << type;
  }
  return (out << "]").Take();
}

std::string PrintCfg(const Cfg& cfg) { return CfgPrinter(cfg).Print(); }

std::string PrintModule(const TextModule& text_module) {
  const Module& module = text_module.module;
  Writer out(module);
  if (!module.triple.empty()) (out << "triple ").Quoted(module.triple) << "\n";
  if (const Abi& abi = *module.abi; &abi != &DefaultAbi()) {
    out << "abi " << abi.triple.substr(0, abi.triple.find('-')) << "\n";
  }
  for (const AggregateId id : module.aggregates.ids()) {
    out << "type " << Type::Aggregate(id) << " = ";
    PrintAggregate(module.aggregates[id], out);
  }
  auto body = text_module.functions.begin();
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    if (body != text_module.functions.end() && body->function() == id) {
      out << PrintCfg(*body++);
      continue;
    }
    out << syntax::kGlobalKinds[IndexOf(global.kind)] << " " << id;
    if (global.kind != GlobalKind::kFunction && !global.is_defined) out.Word("extern");
    out.GlobalAttributes(global);
    out << "\n";
  }
  PrintStructors("constructor", module.constructors, out);
  PrintStructors("destructor", module.destructors, out);
  return out.Take();
}

}  // namespace floe
