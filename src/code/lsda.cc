#include "src/code/lsda.h"

#include "src/code/assembly_names.h"
#include "src/code/bytes.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint8_t kOmitted = 0xff;  // DW_EH_PE_omit
constexpr uint8_t kUleb128 = 0x01;  // DW_EH_PE_uleb128
constexpr uint32_t kWordSize = 4;

}  // namespace

void LsdaBuilder::Prepare(const LsdaSource& source) {
  const ExceptionTable& table = *source.table;
  actions_.clear();
  filters_.clear();
  words_.assign(table.types.rbegin(), table.types.rend());
  first_actions_.Clear();
  for (const std::span<const Clause> clauses : table.handlers) {
    first_actions_.Add(AddActions(clauses, source));
  }
  if (actions_.empty()) words_.clear();
}

// An action is a selector, and the distance from there to the next action or else zero.
uint32_t LsdaBuilder::AddActions(std::span<const Clause> clauses, const LsdaSource& source) {
  if (clauses.size() == 1 && clauses[0].kind == Clause::Kind::kCleanup) return 0;
  const uint32_t first = actions_.size() + 1;
  for (const Clause& clause : clauses) {
    int32_t selector = 0;
    if (clause.kind == Clause::Kind::kCatch) selector = clause.types[0];
    if (clause.kind == Clause::Kind::kFilter) selector = AddFilter(clause.types, source);
    AppendSleb128(selector, actions_);
    actions_.push_back(&clause == &clauses.back() ? 0 : 1);
  }
  return first;
}

// A filter's selector counts down from -1, in words on ARM and otherwise in bytes.
int32_t LsdaBuilder::AddFilter(std::span<const uint32_t> types, const LsdaSource& source) {
  if (source.unwinding == Unwinding::kArmIndex) {
    const int32_t start = words_.size() - source.table->types.size();
    for (const uint32_t type : types) words_.push_back(source.table->types[type - 1]);
    words_.push_back(kNo<GlobalId>);
    return -1 - start;
  }
  const int32_t start = filters_.size();
  for (const uint32_t type : types) AppendUleb128(type, filters_);
  filters_.push_back(0);
  return -1 - start;
}

FunctionCode::Part LsdaBuilder::Encode(const LsdaSource& source,
                                       absl::FunctionRef<uint32_t(CodeLabel)> offset_of,
                                       Arena& arena) {
  Prepare(source);
  call_sites_.clear();
  for (size_t i = 0; i < source.regions.size(); ++i) {
    const CallRegion& region = source.regions[i];
    const uint32_t begin = offset_of(region.begin);
    const uint32_t pad = region.pad != kNo<CodeLabel> ? offset_of(region.pad) : 0;
    for (const uint32_t field :
         {begin, offset_of(source.EndOf(i)) - begin, pad, ActionOf(region)}) {
      AppendUleb128(field, call_sites_);
    }
  }
  bytes_.assign(1, kUleb128);
  AppendUleb128(call_sites_.size(), bytes_);
  call_sites_.insert(call_sites_.begin(), bytes_.begin(), bytes_.end());

  bytes_.assign({kOmitted, actions_.empty() ? kOmitted : kIndirectPointer});
  if (!actions_.empty()) {
    const uint32_t tables_size = call_sites_.size() + actions_.size();
    AppendUleb128(tables_size + kWordSize * source.table->types.size(), bytes_);
    // Leading zeros in that number align the types, and don't change it.
    while ((bytes_.size() + tables_size) % kWordSize != 0) {
      bytes_.back() |= 0x80;
      bytes_.push_back(0);
    }
  }
  bytes_.append(call_sites_);
  bytes_.append(actions_);
  relocations_.clear();
  for (const GlobalId type : words_) {
    if (type != kNo<GlobalId>) {
      relocations_.push_back({static_cast<uint32_t>(bytes_.size()), 0, SymbolOf(type),
                              RelocKind::kGot, Relocation::Base::kSymbol});
    }
    AppendNumber(0, kWordSize, bytes_);
  }
  bytes_.append(filters_);
  return {arena.Copy(bytes_), arena.Copy(relocations_), kLsdaAlignLog2};
}

std::string LsdaBuilder::Print(const LsdaSource& source, const LsdaNames& names) {
  Prepare(source);
  std::string text =
      Concat("\t.byte ", kOmitted, ", ", actions_.empty() ? kOmitted : kIndirectPointer, "\n");
  const auto distance = [&](CodeLabel from, CodeLabel to) {
    return Concat(names.label(to), "-", names.label(from));
  };
  const auto bind = [&](CodeLabel label) { AppendTo(text, names.label(label), ":\n"); };
  // Writes the distance from just after itself to a new label, which it returns.
  const auto point_ahead = [&] {
    const CodeLabel here = names.new_label();
    const CodeLabel there = names.new_label();
    AppendTo(text, "\t.uleb128 ", distance(here, there), "\n");
    bind(here);
    return there;
  };
  const auto print_words = [&](std::span<const GlobalId> words) {
    for (const GlobalId type : words) {
      AppendTo(text, "\t.long ", type == kNo<GlobalId> ? "0" : names.got_entry(type), "\n");
    }
  };

  const CodeLabel types_end = actions_.empty() ? kNo<CodeLabel> : point_ahead();
  AppendTo(text, "\t.byte ", kUleb128, "\n");
  const CodeLabel call_sites_end = point_ahead();
  for (size_t i = 0; i < source.regions.size(); ++i) {
    const CallRegion& region = source.regions[i];
    AppendTo(text, "\t.uleb128 ", distance(source.begin, region.begin), ", ",
             distance(region.begin, source.EndOf(i)), ", ",
             region.pad != kNo<CodeLabel> ? distance(source.begin, region.pad) : "0", ", ",
             ActionOf(region), "\n");
  }
  bind(call_sites_end);
  if (actions_.empty()) return text;
  AppendByteDirectives(actions_, text);
  AppendTo(text, "\t.p2align ", kLsdaAlignLog2, "\n");
  print_words(std::span(words_).first(source.table->types.size()));
  bind(types_end);
  print_words(std::span(words_).subspan(source.table->types.size()));
  AppendByteDirectives(filters_, text);
  return text;
}

}  // namespace floe
