// A variable is cut wherever a fragment of it begins or ends. So its own fragments never overlap,
// and a record assigns each of those that it covers.

#include "src/input/bitcode/body/debug/variable_reader.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/ir/debug_values.h"
#include "src/ir/dwarf.h"

namespace floe::bitcode {
namespace {

using Kind = VariableRecord::Kind;

constexpr uint32_t kMaxBits = uint32_t{1} << 30;  // Also the end of a variable of unknown size.
constexpr size_t kMaxFragments = 128;
constexpr size_t kMaxOperands = 16;
constexpr int kMaxTypedefs = 32;
constexpr int64_t kMarksForEachRecord = 32;

bool IsLifetime(const VariableRecord& record) {
  return record.kind == Kind::kLifeBegins || record.kind == Kind::kLifeEnds;
}

}  // namespace

void VariableReader::Run(Cfg& cfg, const Input& input) {
  cfg_ = &cfg;
  debug_ = cfg.debug();
  input_ = &input;
  budget_ = kMarksForEachRecord * input.records.size() + kMaxFragments;
  pending_.clear();
  by_variable_.clear();
  for (const VariableRecord& record : input.records) {
    if (IsLifetime(record)) continue;
    by_variable_.push_back(
        {uint64_t{IndexOf(record.inlined_at)} << 32 | IndexOf(record.variable), &record});
  }
  std::sort(by_variable_.begin(), by_variable_.end(), [](const Keyed& a, const Keyed& b) {
    return a.key != b.key ? a.key < b.key : a.record < b.record;
  });
  for (std::span<const Keyed> rest = by_variable_; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && rest[count].key == rest[0].key) ++count;
    ReadVariable(rest.first(count));
    rest = rest.subspan(count);
  }
  if (by_variable_.size() != input.records.size() && !AddLifetimes())
    return debug_->variables.Clear();
  if (pending_.empty()) return;

  SortMarks();
  if (!states_.Run(cfg, marks_)) debug_->variables.Clear();
}

// A counting sort, by instruction.
void VariableReader::SortMarks() {
  places_.assign(input_->starts.size(), 0);
  for (const PendingMark& mark : pending_) ++places_[mark.instruction];
  std::exclusive_scan(places_.begin(), places_.end(), places_.begin(), uint32_t{0});
  marks_.resize_for_overwrite(pending_.size());
  for (const auto& [instruction, variable, value] : pending_) {
    const InstructionStart start = input_->starts[instruction];
    marks_[places_[instruction]++] = {start.node, start.first, variable, value};
  }
}

void VariableReader::ReadVariable(std::span<const Keyed> records) {
  const VariableRecord& first = *records[0].record;
  const DiVariable* variable = metadata_.Find<DiVariable>(first.variable);
  if (variable == nullptr || metadata_.EmissionOf(variable->scope) != DiUnit::Emission::kFull)
    return;
  const DebugVariable whole = {.metadata = first.variable,
                               .inlined_at = first.inlined_at,
                               .whole_bits = BitsOf(variable->type)};
  claims_.clear();
  for (const Keyed& each : records) AddClaims(*each.record, whole.whole_bits);
  if (!TryHomes(whole)) AddFragments(whole);
}

// 0 if that is not known.
uint32_t VariableReader::BitsOf(MetadataId id) const {
  for (int i = 0; i < kMaxTypedefs; ++i) {
    const DiType& type = metadata_.Get<DiType>(id);
    if (type.size_bits != 0) return type.size_bits < kMaxBits ? type.size_bits : 0;
    switch (type.tag) {
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
      case DW_TAG_rvalue_reference_type: return cfg_->pointer_type().bits();
      case DW_TAG_typedef:
      case DW_TAG_const_type:
      case DW_TAG_volatile_type:
      case DW_TAG_restrict_type:
      case DW_TAG_atomic_type: id = type.type; break;
      default: return 0;
    }
  }
  return 0;
}

// ----- Records -----

void VariableReader::AddClaims(const VariableRecord& record, uint32_t whole_bits) {
  Elements elements = metadata_.Get<DiExpression>(record.expression).elements;
  const Elements to_address = metadata_.Get<DiExpression>(record.address_expression).elements;
  const uint32_t limit = whole_bits != 0 ? whole_bits : kMaxBits;
  if (std::max(elements.size(), to_address.size()) > kMaxElements)
    return claims_.push_back({record.instruction, 0, limit, kNo<Value>});
  const auto [offset, size] = TakeFragment(elements);
  if (offset >= limit) return;
  Claim claim = {record.instruction, static_cast<uint32_t>(offset),
                 size != 0 && size < limit - offset ? static_cast<uint32_t>(offset + size) : limit,
                 kNo<Value>};
  if (record.kind == Kind::kDeclare) {
    claim.value = ReadAddressExpression(*cfg_, elements, OperandOf(record.operands));
    claim.is_home = true;
    if (claim.value != kNo<Value>) claims_.push_back(claim);
    return;
  }
  const Value address = OperandOf(record.address);
  if (address == kNo<Value>) {
    claim.value = ValueOf(record, elements);
    return claims_.push_back(claim);
  }

  // Memory is right once the store has been made. If that is later, the value serves until then.
  // If it is never, the value can't serve either, as a callee may change the variable unseen.
  const auto stores =
      std::ranges::equal_range(input_->attachments, record.link, {}, &Attachment::node);
  if (stores.empty()) return claims_.push_back(claim);
  const Value memory = ReadAddressExpression(*cfg_, to_address, address);
  claim.is_home = stores.front().instruction < record.instruction;
  if (!claim.is_home && std::ssize(stores) > budget_) return claims_.push_back(claim);
  claim.value = claim.is_home ? memory : ValueOf(record, elements);
  claims_.push_back(claim);
  if (claim.is_home) return;
  budget_ -= stores.size();
  for (const Attachment& store : stores) {
    if (store.instruction + 1 < input_->starts.size())
      claims_.push_back({store.instruction + 1, claim.begin, claim.end, memory});
  }
}

Value VariableReader::ValueOf(const VariableRecord& record, Elements elements) {
  llvm::SmallVector<Value, 4> operands;
  if (const DiArgList* list = metadata_.Find<DiArgList>(record.operands)) {
    if (list->values.size() > kMaxOperands) return kNo<Value>;
    for (const MetadataId value : list->values) operands.push_back(OperandOf(value));
  } else {
    operands.push_back(record.operands != kNo<MetadataId> ? OperandOf(record.operands)
                                                          : OperandOf(record.value_number));
  }
  return ReadValueExpression(*cfg_, elements, operands);
}

Value VariableReader::OperandOf(MetadataId value) {
  const DiValue* found = metadata_.Find<DiValue>(value);
  return found != nullptr ? OperandOf(found->number) : kNo<Value>;
}

Value VariableReader::OperandOf(uint32_t number) {
  if (number >= input_->values.values.size()) return kNo<Value>;
  const Constant* constant = input_->values.find_constant(number);
  if (constant != nullptr && constant->kind == Constant::Kind::kUndef) return kNo<Value>;
  if (const Value value = input_->values.values[number]; value != kNo<Value>) {
    const Type type = cfg_->type(value);
    return type.is_aggregate() || type == kTuple ? kNo<Value> : cfg_->Resolve(value);
  }
  if (constant == nullptr) return kNo<Value>;
  const Type type = constant->type->ir;
  uint64_t words[2] = {};
  if (!(type.is_int() || type.is_float()) || type.bits() > 128 ||
      !ReadLane(*constant, 0, std::span(words).first(Cfg::WordsPerLane(type)))) {
    return kNo<Value>;
  }
  if (type.bits() <= 64) return GhostConstant(*cfg_, type, words[0]);
  const Value low = GhostConstant(*cfg_, kI64, words[0]);
  return debug_->AddGhost({Op::kFromWords, kVoid, low, GhostConstant(*cfg_, kI64, words[1]), 64U});
}

// ----- Fragments -----

VariableId VariableReader::AddFragment(DebugVariable whole, uint32_t begin, uint32_t end) {
  whole.offset_bits = begin;
  whole.size_bits = end != kMaxBits ? end - begin : 0;
  return debug_->variables.Add(whole);
}

// A variable needs no states if it is in one piece of memory all along, or one for each fragment.
bool VariableReader::TryHomes(DebugVariable whole) {
  // Where bit 0 of the variable would be.
  const auto origin_of = [this](const Claim& claim) {
    const Inst load = DebugInstOf(*cfg_, claim.value);
    if (load.op() != Op::kLoad) return std::pair(claim.value, int64_t{0});
    const auto [base, offset] = SplitDebugAddress(*cfg_, load.a());
    return std::pair(base, 8 * offset - claim.begin);
  };
  llvm::SmallVector<const Claim*, 4> homes;
  for (const Claim& claim : claims_) {
    if (!claim.is_home || claim.value == kNo<Value> || homes.size() > kMaxFragments) return false;
    const auto* const home = std::ranges::find_if(homes, [&](const Claim* other) {
      return other->begin < claim.end && claim.begin < other->end;
    });
    if (home == homes.end()) {
      homes.push_back(&claim);
    } else if (claim.begin < (*home)->begin || claim.end > (*home)->end ||
               origin_of(claim) != origin_of(**home)) {
      return false;
    }
  }
  whole.stays_home = true;
  for (const Claim* home : homes) {
    whole.home = home->value;
    AddFragment(whole, home->begin, home->end);
  }
  return true;
}

void VariableReader::AddFragments(DebugVariable whole) {
  const auto has_same_bits = [this](const Claim& claim) {
    return claim.begin == claims_[0].begin && claim.end == claims_[0].end;
  };
  if (std::ranges::all_of(claims_, has_same_bits)) {
    const VariableId id = AddFragment(whole, claims_[0].begin, claims_[0].end);
    for (const Claim& claim : claims_) pending_.push_back({claim.instruction, id, claim.value});
    return;
  }
  cuts_.clear();
  for (const Claim& claim : claims_) {
    for (const uint32_t cut : {claim.begin, claim.end}) {
      auto* const at = std::ranges::lower_bound(cuts_, cut);
      if (at == cuts_.end() || *at != cut) cuts_.insert(at, cut);
    }
    if (cuts_.size() > kMaxFragments) return;
  }
  const auto index_of = [this](uint32_t cut) -> uint32_t {
    return std::ranges::lower_bound(cuts_, cut) - cuts_.begin();
  };
  int64_t num_marks = 0;
  for (const Claim& claim : claims_) num_marks += index_of(claim.end) - index_of(claim.begin);
  if (num_marks > budget_ + std::ssize(claims_)) return;
  budget_ -= num_marks - claims_.size();

  const uint32_t first = debug_->variables.size();
  for (size_t i = 0; i + 1 < cuts_.size(); ++i) AddFragment(whole, cuts_[i], cuts_[i + 1]);
  for (const Claim& claim : claims_) {
    for (uint32_t i = index_of(claim.begin); cuts_[i] < claim.end; ++i)
      pending_.push_back(
          {claim.instruction, VariableId{first + i}, Slice(claim, cuts_[i], cuts_[i + 1])});
  }
}

// Both targets are little-endian, so a fragment may be given a value that is too long.
Value VariableReader::Slice(const Claim& claim, uint32_t begin, uint32_t end) {
  if (claim.value == kNo<Value>) return kNo<Value>;
  const Inst inst = DebugInstOf(*cfg_, claim.value);
  const uint32_t skipped = begin - claim.begin;
  if (skipped == 0) return claim.value;
  if (DebugInfo::IsGhost(claim.value) && inst.op() == Op::kLoad && inst.type().is_void()) {
    if (skipped % 8 != 0) return kNo<Value>;
    const Value address =
        debug_->AddGhost({Op::kOffset, cfg_->pointer_type(), inst.a(), skipped / 8});
    return debug_->AddGhost({Op::kLoad, kVoid, address});
  }
  if (!inst.type().is_int() || inst.type().bits() > 64 || end - claim.begin > inst.type().bits())
    return kNo<Value>;
  if (inst.op() == Op::kConst)
    return GhostConstant(*cfg_, inst.type(), inst.unsigned_value() >> skipped);
  const Value count = GhostConstant(*cfg_, inst.type(), skipped);
  return debug_->AddGhost({Op::kLShr, inst.type(), claim.value, count});
}

// Once a slot's life has ended, another variable may have its place. Returns false if the budget
// runs out.
bool VariableReader::AddLifetimes() {
  residents_.clear();
  for (const VariableId id : debug_->variables.ids()) {
    const Value home = debug_->variables[id].home;
    if (home != kNo<Value> && DebugInstOf(*cfg_, home).op() == Op::kLoad)
      residents_.emplace_back(SplitDebugAddress(*cfg_, DebugInstOf(*cfg_, home).a()).first, id);
  }
  std::ranges::sort(residents_);
  for (const VariableRecord& record : input_->records) {
    if (!IsLifetime(record)) continue;
    for (const auto& [slot, id] : std::ranges::equal_range(
             residents_, Value{record.value_number}, {}, &std::pair<Value, VariableId>::first)) {
      if (--budget_ < 0) return false;
      pending_.push_back(
          {record.instruction, id,
           record.kind == Kind::kLifeBegins ? debug_->variables[id].home : kNo<Value>});
    }
  }
  return true;
}

}  // namespace floe::bitcode
