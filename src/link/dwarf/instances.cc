#include "src/link/dwarf/instances.h"
#include <algorithm>
#include <functional>
#include "src/ir/dwarf.h"
#include "src/link/dwarf/range_lists.h"

namespace floe::dwarf {

void Instances::Describe(const CompiledFunction& function, UnitId unit, uint32_t address_index) {
  function_ = &function;
  unit_ = unit;
  address_index_ = address_index;
  scopes_.Clear();
  if (!scope_ids_.empty()) scope_ids_ = decltype(scope_ids_)();  // clear() visits every bucket.
  firsts_.Assign(function.info.locations.size(), kNo<ScopeId>);
  ranges_.Clear();
  scopes_.Add({.key = {function.info.subprogram, kNo<LocationId>}});
  FindRanges();
  // Line tables need entries only to tell of inlining.
  if (scopes_.size() == 1 && !declarations_.IsFull(unit)) return;
  FindVariables();

  const Variable* variable = variables_.begin();
  for (const ScopeId id : scopes_.ids()) {
    Scope& scope = scopes_[id];
    if (id == ScopeId::kFunction) {
      DescribeFunction(scope);
    } else {
      DescribeScope(scope);
    }
    for (; variable != variables_.end() && variable->order >> 16 == IndexOf(id); ++variable)
      DescribeVariable(*variable, scope);
    if (scope.key.second == kNo<LocationId>) DescribeDeadBlocks(scope);
  }
  DescribeTypeCopies();

  // GDB takes a function's type from the children of this instance.
  const MetadataId signature = debug_.Get<DiSubprogram>(function.info.subprogram).type;
  const std::span<const MetadataId> types = debug_.Items(debug_.Get<DiType>(signature).elements);
  if (types.size() > 1 && types.back() == kNoMetadata)
    tree_.StartChild(scopes_[ScopeId::kFunction].entry, DW_TAG_unspecified_parameters);
}

// ----- Scopes -----

Instances::ScopeId Instances::Find(Key key) const {
  const auto [scope, inlined_at] = key;
  if (scope == kNoMetadata ||
      (inlined_at == kNo<LocationId> && debug_.Find<DiBlock>(scope) == nullptr)) {
    return ScopeId::kFunction;
  }
  if (inlined_at != kNo<LocationId>) {
    const ScopeId first = firsts_[inlined_at];
    if (first == kNo<ScopeId> || scopes_[first].key == key) return first;
  }
  const auto known = scope_ids_.find(key);
  return known != scope_ids_.end() ? known->second : kNo<ScopeId>;
}

Instances::ScopeId Instances::FindOrAdd(Key key) {
  ScopeId scope;
  while ((scope = Find(key)) == kNo<ScopeId>) {
    chain_.push_back(key);
    if (const auto* block = debug_.Find<DiBlock>(key.first)) {
      key = KeyOf(block->scope, key.second);
    } else {
      const SourceLocation& call = function_->info[key.second];
      key = KeyOf(call.scope, call.inlined_at);
    }
  }
  for (; !chain_.empty(); chain_.pop_back()) {
    scope = scopes_.Add({.key = chain_.back(), .parent = scope, .depth = scopes_[scope].depth + 1});
    const LocationId site = chain_.back().second;
    const bool is_first = site != kNo<LocationId> && firsts_[site] == kNo<ScopeId>;
    (is_first ? firsts_[site] : scope_ids_[chain_.back()]) = scope;
  }
  return scope;
}

void Instances::FindRanges() {
  const FunctionDebugInfo& info = function_->info;
  ScopeId current = ScopeId::kFunction;
  for (size_t i = 0; i < info.rows.size() && context_.Spend(0); ++i) {
    const SourceLocation& location = info[info.rows[i].location];
    const Key key = KeyOf(location.scope, location.inlined_at);
    if (key == scopes_[current].key) continue;
    const uint32_t position = function_->PositionOf({info.rows[i].label});
    const uint32_t next_label = i + 1 < info.rows.size() ? info.rows[i + 1].label : info.end_label;
    if (position == function_->PositionOf({next_label})) continue;
    const ScopeId next = FindOrAdd(key);
    Move(std::exchange(current, next), next, position);
  }
  Move(current, ScopeId::kFunction, function_->end());
}

void Instances::Move(ScopeId from, ScopeId to, uint32_t position) {
  while (from != to) {
    context_.Spend();
    if (scopes_[from].depth < scopes_[to].depth) {
      scopes_[to].opened_at = position;
      to = scopes_[to].parent;
      continue;
    }
    Scope& closed = scopes_[from];
    const RangeId range = ranges_.Add({closed.opened_at, position});
    const RangeId last = std::exchange(closed.last_range, range);
    (last != kNo<RangeId> ? ranges_[last].next : closed.first_range) = range;
    from = closed.parent;
  }
}

// ----- Variables -----

// A debugger finds the other variables in the origin, and knows that they are optimised out. But it
// takes the parameters' order from the instance, so all of those are listed.
void Instances::FindVariables() {
  variables_.clear();
  if (!lengths_.empty()) lengths_ = decltype(lengths_)();
  for (const VariableLocations& locations : function_->info.variables) {
    const auto* variable = debug_.Find<DiVariable>(locations.variable);
    if (variable == nullptr || locations.ranges.empty()) continue;
    const ScopeId scope = Find(KeyOf(variable->scope, locations.inlined_at));
    if (scope == kNo<ScopeId>) continue;
    AddVariable(scope, locations.variable, &locations);
    if (variable->has(DiEntity::kArtificial) && variable->argument == 0)
      lengths_[{locations.variable, locations.inlined_at}] = kNo<EntryId>;
  }
  for (const ScopeId scope : scopes_.ids()) {
    MetadataId id = debug_.Get<DiSubprogram>(scopes_[scope].key.first).first_local;
    for (; debug_.Get<DiVariable>(id).argument != 0 && context_.Spend();
         id = debug_.Get<DiVariable>(id).next_local) {
      AddVariable(scope, id, nullptr);
    }
  }
  std::sort(variables_.begin(), variables_.end(), [](const Variable& a, const Variable& b) {
    if (a.order != b.order) return a.order < b.order;
    return a.id != b.id ? a.id < b.id : std::greater()(a.locations, b.locations);  // Null is last.
  });
  const auto is_repeat = [](const Variable& a, const Variable& b) {
    return a.order == b.order && a.id == b.id;
  };
  variables_.erase(std::unique(variables_.begin(), variables_.end(), is_repeat), variables_.end());
}

void Instances::AddVariable(ScopeId scope, MetadataId id, const VariableLocations* locations) {
  const auto rank = static_cast<uint16_t>(debug_.Get<DiVariable>(id).argument - 1);
  variables_.push_back({uint64_t{IndexOf(scope)} << 16 | rank, id, locations});
}

// ----- Entries -----

EntryId Instances::StartInstance(EntryId parent, uint16_t tag, MetadataId origin) {
  const EntryId entry = tree_.StartChild(parent, tag);
  tree_.AddReference(DW_AT_abstract_origin, declarations_.Need(origin, unit_));
  return entry;
}

void Instances::AddExtent(uint32_t begin, uint32_t end) {
  if (begin == 0 && context_.version >= 5) {
    tree_.Add(DW_AT_low_pc, DW_FORM_addrx).AddUleb(address_index_);
  } else {
    context_.AddAddress(function_->symbol, begin, tree_.Add(DW_AT_low_pc, DW_FORM_addr));
  }
  context_.AddDistance(function_->symbol, begin, end, 4, tree_.Add(DW_AT_high_pc, DW_FORM_data4));
}

void Instances::DescribeFunction(Scope& scope) {
  scope.entry = StartInstance(tree_.root(unit_), DW_TAG_subprogram, scope.key.first);
  AddExtent(0, function_->end());
  if (!declarations_.IsFull(unit_)) return;
  expression_.Clear();
  expression_.AddByte(DW_OP_regx);
  expression_.AddUleb(function_->info.frame_base);
  tree_.AddExpression(DW_AT_frame_base, expression_);
}

void Instances::DescribeScope(Scope& scope) {
  const auto [origin, inlined_at] = scope.key;
  const bool is_call = debug_.Find<DiSubprogram>(origin) != nullptr;
  scope.entry = StartInstance(scopes_[scope.parent].entry,
                              is_call ? DW_TAG_inlined_subroutine : DW_TAG_lexical_block, origin);
  if (scope.first_range == scope.last_range) {
    AddExtent(ranges_[scope.first_range].begin, ranges_[scope.first_range].end);
  } else {
    RangeList list(context_, Section::kRanges);
    list.SetBase(function_->symbol, address_index_);
    for (RangeId id = scope.first_range; id != kNo<RangeId>; id = ranges_[id].next)
      list.Add(ranges_[id].begin, ranges_[id].end);
    list.End();
    tree_.AddOffset(DW_AT_ranges, Section::kRanges, list.offset());
  }
  if (!is_call) return;
  const SourceLocation& call = function_->info[inlined_at];
  tree_.AddNumber(DW_AT_call_file, declarations_.units()[unit_].lines.NumberOf(
                                       debug_.Get<DiEntity>(call.scope).file));
  tree_.AddNumber(DW_AT_call_line, call.line);
  tree_.AddUnlessZero(DW_AT_call_column, call.column);
}

void Instances::DescribeVariable(const Variable& variable, const Scope& scope) {
  const auto& node = debug_.Get<DiVariable>(variable.id);
  const EntryId entry = StartInstance(scope.entry, node.tag, variable.id);
  if (variable.locations == nullptr) return;
  if (!lengths_.empty()) {
    if (const auto length = lengths_.find({variable.id, scope.key.second});
        length != lengths_.end())
      length->second = entry;
    if (declarations_.IsVariablyModified(node.type)) {
      type_copies_.push_back({node.type, tree_.NewChild(scope.entry), &scope});
      tree_.AddReference(DW_AT_type, type_copies_.back().entry);
    }
  }
  const std::span<const LocationRange> ranges = variable.locations->ranges;
  if (variable.locations->is_fixed) {
    expression_.Clear();
    expression_.bytes.append(ranges[0].description.begin(), ranges[0].description.end());
    return tree_.AddExpression(DW_AT_location, expression_);
  }
  RangeList list(context_, Section::kLocations);
  list.SetBase(function_->symbol, address_index_);
  for (const LocationRange& range : ranges) {
    list.Add(function_->PositionOf(range.begin), function_->PositionOf(range.end),
             range.description);
  }
  list.End();
  tree_.AddOffset(DW_AT_location, Section::kLocations, list.offset());
}

void Instances::DescribeTypeCopies() {
  for (const TypeCopy& copy : type_copies_) {
    declarations_.DescribeCopy(copy.type, copy.entry, copy.scope->entry, [&](MetadataId variable) {
      const auto length = lengths_.find({variable, copy.scope->key.second});
      return length != lengths_.end() ? length->second : kNo<EntryId>;
    });
  }
  type_copies_.clear();
}

// If a block had no instance, GDB would give its variables to the scope around it, where they could
// hide others. So one without code gets an empty instance.
void Instances::DescribeDeadBlocks(const Scope& scope) {
  for (MetadataId id = debug_.Get<DiLocalScope>(scope.key.first).first_local;
       id != kNoMetadata && context_.Spend(); id = debug_.Get<DiEntity>(id).next_local) {
    if (Find({id, kNo<LocationId>}) != kNo<ScopeId>) continue;
    StartInstance(scope.entry, DW_TAG_lexical_block, id);
    AddExtent(0, 0);
  }
}

}  // namespace floe::dwarf
