// Parses what lies outside function bodies: types, globals and the module's settings.

#include "src/ir/text/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "src/ir/limits.h"

namespace floe {
namespace syntax {
namespace {

constexpr int64_t kMaxObjectBytes = int64_t{1} << 48;

}  // namespace

absl::Status ModuleParser::Parse() {
  DeclareGlobals();
  while (!tokens_.AtEnd()) {
    ReadLine();
    tokens_.Expect(TokenKind::kNewline, "the end of the line");
  }
  return tokens_.status();
}

// Gives ids in the order of the definitions, so that printing and parsing again keeps them.
void ModuleParser::DeclareGlobals() {
  for (; !tokens_.AtEnd(); tokens_.SkipLine()) {
    if (!tokens_.Accept("function") && !tokens_.AcceptOneOf(kGlobalKinds)) continue;
    if (!tokens_.At(TokenKind::kGlobal)) continue;
    const uint32_t expected = module_.globals.size();
    if (IndexOf(ReadGlobal()) != expected) tokens_.Fail("this global is defined twice");
  }
  tokens_.Seek(0);
}

void ModuleParser::ReadLine() {
  GlobalKind kind{};
  if (tokens_.Accept("function")) {
    ReadFunction(*this, body_ != nullptr ? *body_ : result_.functions.emplace_back());
    has_functions_ = true;
  } else if (tokens_.Accept(kGlobalKinds, kind)) {
    ReadGlobalDefinition(kind);
  } else if (tokens_.Accept("type")) {
    ReadAggregate();
  } else if (tokens_.Accept("triple")) {
    module_.triple = tokens_.ExpectString();
  } else if (tokens_.Accept("abi")) {
    const Abi* abi = FindAbi(tokens_.Next().text);
    if (abi == nullptr) return tokens_.Fail("expected an architecture");
    if (has_functions_) return tokens_.Fail("'abi' must come before the functions");
    module_.SetAbi(*abi);
  } else if (tokens_.Accept("constructor")) {
    module_.constructors.push_back(ReadStructor());
  } else if (tokens_.Accept("destructor")) {
    module_.destructors.push_back(ReadStructor());
  } else {
    tokens_.FailExpecting("a function, a global or a type");
  }
}

// ----- Types -----

bool ModuleParser::AtType() const {
  const std::string_view text = tokens_.Peek().text;
  const bool is_scalar = text.size() > 1 && (text[0] == 'i' || text[0] == 'f') && IsDigit(text[1]);
  return is_scalar || text == "ptr" || text == "<" || tokens_.At(TokenKind::kAggregate);
}

Type ModuleParser::ReadType() {
  if (tokens_.Accept("void")) return kVoid;
  if (tokens_.Accept("tuple")) return kTuple;
  if (const auto found = aggregates_.find(tokens_.Peek().text); found != aggregates_.end()) {
    tokens_.Next();
    return Type::Aggregate(found->second);
  }
  if (!tokens_.Accept("<")) return ReadScalarType();
  const uint32_t lanes = tokens_.ExpectNumber(1, kMaxLanes);
  tokens_.Expect("x");
  const Type lane = ReadScalarType();
  tokens_.Expect(">");
  if (lane.bits() <= kMaxLaneBits) return Type::VectorOf(lane, lanes);
  tokens_.Fail("this lane is too wide");
  return kI32;
}

Type ModuleParser::ReadScalarType() {
  if (tokens_.Accept("ptr")) return module_.pointer_type;
  for (const Type type : {kF16, kF32, kF64, kF80, kF128}) {
    if (tokens_.Accept(PrintType(type))) return type;
  }
  const std::string_view text = tokens_.Peek().text;
  uint32_t bits = 0;
  if (text.starts_with('i') &&
      std::from_chars(text.begin() + 1, text.end(), bits).ptr == text.end() && bits >= 1 &&
      bits <= kMaxIntegerBits) {
    tokens_.Next();
    return Type::Int(bits);
  }
  tokens_.FailExpecting("a type");
  return kI32;
}

// Where the text gives no layout, everything is aligned to its size.
ModuleParser::Layout ModuleParser::NaturalLayout(Type type) const {
  if (type.is_aggregate())
    return {module_.aggregate(type).size, module_.aggregate(type).align_log2};
  const uint32_t size = std::bit_ceil(type.bytes());
  return {size, static_cast<uint8_t>(Log2(size))};
}

void ModuleParser::ReadAggregate() {
  const std::string_view name = tokens_.Expect(TokenKind::kAggregate, "a $name").text;
  tokens_.Expect("=");
  AggregateType aggregate = tokens_.Accept("[") ? ReadArray() : ReadStruct();
  if (tokens_.Accept("size")) aggregate.size = tokens_.ExpectNumber(0, kMaxObjectBytes);
  tokens_.AcceptAlignment(aggregate.align_log2);
  if (module_.aggregates.size() == kMaxAggregateTypes) return tokens_.Fail("too many types");
  if (!aggregates_.emplace(name, module_.aggregates.Add(aggregate)).second) {
    tokens_.Fail("this type is defined twice");
  }
}

AggregateType ModuleParser::ReadStruct() {
  AggregateType aggregate;
  Vector<AggregateType::Member> members;
  tokens_.Expect("{");
  tokens_.ReadList("}", [&] {
    const Type type = ReadType();
    const Layout layout = NaturalLayout(type);
    const uint64_t offset = tokens_.Accept("at")
                                ? tokens_.ExpectNumber(0, kMaxObjectBytes)
                                : AlignUp(aggregate.size, uint64_t{1} << layout.align_log2);
    members.push_back({type, offset});
    aggregate.size = offset + layout.size;
    aggregate.align_log2 = std::max(aggregate.align_log2, layout.align_log2);
  });
  aggregate.size = AlignUp(aggregate.size, uint64_t{1} << aggregate.align_log2);
  aggregate.num_fields = members.size();
  aggregate.members = module_.arena.Copy(members);
  return aggregate;
}

AggregateType ModuleParser::ReadArray() {
  AggregateType array{.is_array = true};
  array.num_fields = tokens_.ExpectNumber();
  tokens_.Expect("x");
  array.element = ReadType();
  tokens_.Expect("]");
  const Layout layout = NaturalLayout(array.element);
  array.stride = tokens_.Accept("stride") ? tokens_.ExpectNumber(0, kMaxObjectBytes) : layout.size;
  array.size = array.stride * array.num_fields;
  array.align_log2 = layout.align_log2;
  return array;
}

// ----- Globals -----

GlobalId ModuleParser::ReadGlobal() {
  std::string_view text = tokens_.Expect(TokenKind::kGlobal, "an @name").text;
  if (!text.empty()) text.remove_prefix(1);
  const bool is_unnamed = text.empty() || IsDigit(text[0]);
  const std::string name = text.starts_with('"') ? tokens_.Unquote(text) : std::string(text);
  const auto [entry, is_new] = globals_.try_emplace((is_unnamed ? "#" : "@") + name);
  if (is_new) {
    Global global;
    global.kind = GlobalKind::kFunction;
    if (!is_unnamed) global.name = module_.arena.CopyText(name);
    entry->second = module_.globals.Add(global);
  }
  return entry->second;
}

int64_t ModuleParser::ReadOffset(int64_t min, int64_t max) {
  const bool is_negative = tokens_.At(TokenKind::kNumber) && tokens_.Peek().text[0] == '-';
  return is_negative || tokens_.Accept("+") ? tokens_.ExpectNumber(min, max) : 0;
}

bool ModuleParser::AcceptGlobalAttribute(GlobalId id) {
  Global& global = module_.globals[id];
  if (tokens_.Accept("section")) {
    global.section = ReadText();
    return true;
  }
  if (tokens_.Accept("comdat")) {
    global.comdat = ReadComdat();
    return true;
  }
  return tokens_.Accept(kLinkages, global.linkage) ||
         tokens_.Accept(kVisibilities, global.visibility) ||
         tokens_.Accept(kTlsModels, global.tls) || tokens_.Accept(kGlobalFlags, global) ||
         tokens_.AcceptAlignment(global.align_log2);
}

void ModuleParser::ReadGlobalDefinition(GlobalKind kind) {
  const GlobalId id = ReadGlobal();
  // A name may add a global at any point, and so move this one.
  const auto global = [&]() -> Global& { return module_.globals[id]; };
  global().kind = kind;
  global().is_defined = kind != GlobalKind::kFunction;
  Vector<DataFixup> fixups;
  while (!tokens_.AtLineEnd()) {
    if (tokens_.Accept("extern")) {
      global().is_defined = false;
    } else if (tokens_.Accept("size")) {
      global().size = tokens_.ExpectNumber(0, kMaxObjectBytes);
    } else if (tokens_.Accept("data")) {
      const std::string_view data = ReadText();
      global().contents = {reinterpret_cast<const uint8_t*>(data.data()), data.size()};
    } else if (tokens_.Accept("fixup")) {
      fixups.push_back(ReadFixup());
    } else if (tokens_.Accept("target")) {
      global().target = ReadGlobal();
      global().target_offset = ReadOffset(INT64_MIN, INT64_MAX);
    } else if (!AcceptGlobalAttribute(id)) {
      tokens_.FailExpecting("an attribute");
    }
  }
  global().fixups = module_.arena.Copy(fixups);
  uint64_t& size = global().size;
  size = std::max<uint64_t>(size, global().contents.size());
  for (const DataFixup& fixup : fixups) size = std::max(size, fixup.offset + fixup.size);
}

DataFixup ModuleParser::ReadFixup() {
  DataFixup fixup{};
  tokens_.Expect("(");
  fixup.offset = tokens_.ExpectNumber();
  tokens_.Expect(",");
  fixup.size = tokens_.ExpectNumber(1, 8);
  tokens_.Expect(",");
  fixup.target = ReadGlobal();
  fixup.addend = ReadOffset(INT64_MIN, INT64_MAX);
  fixup.base = tokens_.Accept(",") ? ReadGlobal() : kNo<GlobalId>;
  tokens_.Expect(")");
  return fixup;
}

ComdatId ModuleParser::ReadComdat() {
  const auto [entry, is_new] = comdats_.try_emplace(ReadText());
  if (is_new) entry->second = module_.comdats.Add({entry->first});
  return entry->second;
}

Structor ModuleParser::ReadStructor() {
  return {.function = ReadGlobal(),
          .priority = static_cast<uint32_t>(tokens_.ExpectNumber()),
          .key = tokens_.AtLineEnd() ? kNo<GlobalId> : ReadGlobal()};
}

}  // namespace syntax

absl::StatusOr<std::unique_ptr<TextModule>> ParseModule(std::string_view text, Cfg* body) {
  auto result = std::make_unique<TextModule>();
  if (absl::Status status = syntax::ModuleParser(text, *result, body).Parse(); !status.ok())
    return status;
  return result;
}

}  // namespace floe
