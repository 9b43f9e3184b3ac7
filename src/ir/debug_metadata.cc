#include "src/ir/debug_metadata.h"
#include <algorithm>
#include <utility>

namespace floe {

void DebugMetadata::DefineString(MetadataId id, std::string_view text) {
  Define<DiString>(id).text = arena_.CopyText(text.substr(0, text.find('\0')));
}

bool DebugMetadata::Link() {
  Vector<MetadataId> order;
  if (!SortInwards(order)) return false;
  LinkLocals(order);
  for (uint32_t i = nodes_.size(); i-- > 0;) {
    auto* expression = Edit<DiGlobalExpression>(MetadataId{i});
    if (expression == nullptr) continue;
    if (auto* variable = Edit<DiGlobalVariable>(expression->variable))
      expression->next = std::exchange(variable->first_expression, MetadataId{i});
  }
  return true;
}

// Lists the entities so that each follows its scope, unless some chain meets itself.
bool DebugMetadata::SortInwards(Vector<MetadataId>& order) const {
  IdVector<MetadataId, MetadataId> reached_from;
  reached_from.Assign(nodes_.size(), kNoMetadata);
  for (const MetadataId start : ids()) {
    const size_t first = order.size();
    MetadataId id = start;
    while (IndexOf(id) < nodes_.size() && reached_from[id] == kNoMetadata) {
      reached_from[id] = start;
      const DiEntity* entity = Find<DiEntity>(id);
      if (entity != nullptr) order.push_back(id);
      id = entity != nullptr ? entity->scope : Get<DiLocation>(id).inlined_at;
    }
    if (IndexOf(id) < nodes_.size() && reached_from[id] == start) return false;
    std::reverse(order.begin() + first, order.end());
  }
  return true;
}

void DebugMetadata::LinkLocals(std::span<const MetadataId> order) {
  Vector<MetadataId> locals;
  Vector<MetadataId> parameters;
  // Marks the scopes that declare something. A block in another file passes its mark outwards.
  for (size_t i = order.size(); i-- > 0;) {
    const DiEntity& entity = Get<DiEntity>(order[i]);
    const bool passes_mark = entity.tag == 0 && Get<DiBlock>(order[i]).declaring_scope == order[i];
    auto* scope = Edit<DiLocalScope>(entity.scope);
    if (scope != nullptr && (passes_mark || !DiLocalScope::Is(entity)))
      scope->declaring_scope = entity.scope;
  }
  for (const MetadataId id : order) {
    const DiLocalScope& outer = Get<DiLocalScope>(Get<DiEntity>(id).scope);
    if (auto* subprogram = Edit<DiSubprogram>(id)) {
      subprogram->subprogram = subprogram->declaring_scope = id;
      continue;
    }
    if (auto* block = Edit<DiBlock>(id)) {
      block->subprogram = outer.subprogram;
      if (block->tag == 0 || block->declaring_scope != id) {
        block->declaring_scope = outer.declaring_scope;
        continue;
      }
    }
    if (outer.declaring_scope == kNoMetadata) continue;
    (Get<DiVariable>(id).argument != 0 ? parameters : locals).push_back(id);
  }
  std::ranges::sort(parameters, {},
                    [&](MetadataId id) { return std::pair(Get<DiVariable>(id).argument, id); });
  parameters.append(locals);
  while (!parameters.empty()) {
    const MetadataId id = parameters.pop_back_val();
    DiEntity& local = *Edit<DiEntity>(id);
    auto* scope = Edit<DiLocalScope>(Get<DiLocalScope>(local.scope).declaring_scope);
    local.next_local = std::exchange(scope->first_local, id);
  }
}

}  // namespace floe
